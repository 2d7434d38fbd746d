using System.Collections.Generic;
using System.Linq;

namespace UnityEngine
{
    public struct RaycastHit
    {
        public Collider collider { get; internal set; }
        public Vector3 point { get; internal set; }
        public float distance { get; internal set; }
        public int triangleIndex { get; internal set; }
        public Vector2 textureCoord { get; internal set; }
    }

    public abstract class Collider : Component
    {
        [SerializeField] bool trigger;

        public bool isTrigger { get => trigger; set => trigger = value; }

        /// <summary>Returns where a ray, given in the collider's own coordinates, enters it.</summary>
        internal abstract IEnumerable<RaycastHit> Hits(Vector3 origin, Vector3 direction);
    }

    public class BoxCollider : Collider
    {
        [SerializeField] Vector3 boxCentre;
        [SerializeField] Vector3 boxSize;

        public Vector3 center { get => boxCentre; set => boxCentre = value; }
        public Vector3 size { get => boxSize; set => boxSize = value; }

        internal override IEnumerable<RaycastHit> Hits(Vector3 origin, Vector3 direction)
        {
            float entry = float.NegativeInfinity;
            float exit = float.PositiveInfinity;
            for (int axis = 0; axis < 3; axis++)
            {
                float low = (center[axis] - size[axis] / 2 - origin[axis]) / direction[axis];
                float high = (center[axis] + size[axis] / 2 - origin[axis]) / direction[axis];
                entry = Mathf.Max(entry, Mathf.Min(low, high));
                exit = Mathf.Min(exit, Mathf.Max(low, high));
            }
            if (entry > 0 && entry <= exit)
                yield return new RaycastHit { collider = this, distance = entry };
        }
    }

    /// <summary>It has its renderer's mesh. As in Unity, rays pass through the backs of triangles.</summary>
    public class MeshCollider : Collider
    {
        internal override IEnumerable<RaycastHit> Hits(Vector3 origin, Vector3 direction)
        {
            Mesh mesh = GetComponent<Renderer>().mesh;
            for (int first = 0; first < mesh.corners.Length; first += 3)
            {
                Vector3 toSecond = mesh.corners[first + 1] - mesh.corners[first];
                Vector3 toThird = mesh.corners[first + 2] - mesh.corners[first];
                Vector3 normal = Vector3.Cross(toSecond, toThird);
                float facing = -Vector3.Dot(normal, direction);
                if (facing <= 0)
                    continue;
                Vector3 toOrigin = origin - mesh.corners[first];
                Vector3 across = Vector3.Cross(toOrigin, direction);
                float second = Vector3.Dot(toThird, across) / facing;
                float third = -Vector3.Dot(toSecond, across) / facing;
                float distance = Vector3.Dot(toOrigin, normal) / facing;
                if (second < 0 || third < 0 || second + third > 1 || distance <= 0)
                    continue;
                Vector2 uv = mesh.uvs[first] * (1 - second - third);
                uv += mesh.uvs[first + 1] * second + mesh.uvs[first + 2] * third;
                yield return new RaycastHit
                {
                    collider = this, distance = distance, triangleIndex = first / 3, textureCoord = uv,
                };
            }
        }
    }

    public static class Physics
    {
        public static bool Raycast(Vector3 origin, Vector3 direction, out RaycastHit hitInfo)
        {
            Vector3 step = direction.normalized;
            var hits = new List<RaycastHit>();
            foreach (Collider collider in Game.All<Collider>())
            {
                Vector3 start = collider.transform.InverseTransformPoint(origin);
                hits.AddRange(collider.Hits(start, collider.transform.InverseTransformPoint(origin + step) - start));
            }
            hitInfo = hits.OrderBy(hit => hit.distance).FirstOrDefault();
            hitInfo.point = origin + step * hitInfo.distance;
            return hits.Any();
        }
    }
}
