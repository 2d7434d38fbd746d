// The files in this folder stand in for UnityEngine.dll, as far as the package uses it. Public members follow Unity's
// scripting reference. Internal ones are for the checks, and the package cannot see them.
using System;
using System.Runtime.CompilerServices;

[assembly: InternalsVisibleTo("UnityEditor"), InternalsVisibleTo("Checks")]

namespace UnityEngine
{
    public static class Mathf
    {
        public static float Abs(float value) => Math.Abs(value);
        public static float Max(float a, float b) => Math.Max(a, b);
        public static float Min(float a, float b) => Math.Min(a, b);
    }

    public struct Vector2
    {
        public float x, y;

        public Vector2(float x, float y)
        {
            this.x = x;
            this.y = y;
        }

        public static Vector2 operator +(Vector2 a, Vector2 b) => new Vector2(a.x + b.x, a.y + b.y);
        public static Vector2 operator *(Vector2 a, float factor) => new Vector2(a.x * factor, a.y * factor);
    }

    public struct Vector3
    {
        public float x, y, z;

        public Vector3(float x, float y, float z)
        {
            this.x = x;
            this.y = y;
            this.z = z;
        }

        public static Vector3 one => new Vector3(1, 1, 1);
        public static Vector3 up => new Vector3(0, 1, 0);
        public static Vector3 forward => new Vector3(0, 0, 1);
        public float sqrMagnitude => Dot(this, this);
        public float magnitude => (float)Math.Sqrt(sqrMagnitude);
        public Vector3 normalized => this / magnitude;
        public float this[int axis] => axis == 0 ? x : axis == 1 ? y : z;

        public static float Dot(Vector3 a, Vector3 b) => a.x * b.x + a.y * b.y + a.z * b.z;
        public static Vector3 Scale(Vector3 a, Vector3 b) => new Vector3(a.x * b.x, a.y * b.y, a.z * b.z);
        public static Vector3 Cross(Vector3 a, Vector3 b) =>
            new Vector3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);

        public static Vector3 operator +(Vector3 a, Vector3 b) => new Vector3(a.x + b.x, a.y + b.y, a.z + b.z);
        public static Vector3 operator -(Vector3 a, Vector3 b) => a + b * -1;
        public static Vector3 operator *(Vector3 a, float factor) => Scale(a, new Vector3(factor, factor, factor));
        public static Vector3 operator /(Vector3 a, float divisor) => a * (1 / divisor);
        public override string ToString() => $"({x}; {y}; {z})";
    }

    /// <summary>A rotation. It is held as the images of the three axes, since nothing reads its four numbers.</summary>
    public struct Quaternion
    {
        Vector3 right, up, forward;

        public Quaternion(float x, float y, float z, float w)
        {
            right = new Vector3(1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w));
            up = new Vector3(2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w));
            forward = Vector3.Cross(right, up);
        }

        public static Quaternion identity => new Quaternion(0, 0, 0, 1);

        public static Quaternion LookRotation(Vector3 forward, Vector3 upwards)
        {
            Vector3 ahead = forward.normalized;
            Vector3 right = Vector3.Cross(upwards, ahead).normalized;
            return new Quaternion { right = right, up = Vector3.Cross(ahead, right), forward = ahead };
        }

        public static Quaternion Inverse(Quaternion turn) => new Quaternion
        {
            right = new Vector3(turn.right.x, turn.up.x, turn.forward.x),
            up = new Vector3(turn.right.y, turn.up.y, turn.forward.y),
            forward = new Vector3(turn.right.z, turn.up.z, turn.forward.z),
        };

        public static Vector3 operator *(Quaternion turn, Vector3 point) =>
            turn.right * point.x + turn.up * point.y + turn.forward * point.z;
    }

    public struct Bounds
    {
        public Vector3 size { get; set; }
    }

    public struct Color
    {
        public float r, g, b;

        public Color(float r, float g, float b)
        {
            this.r = r;
            this.g = g;
            this.b = b;
        }

        public static Color black => new Color(0, 0, 0);
        public static Color red => new Color(1, 0, 0);
        public float maxColorComponent => Math.Max(r, Math.Max(g, b));
        public static Color operator *(Color a, Color b) => new Color(a.r * b.r, a.g * b.g, a.b * b.b);
    }
}
