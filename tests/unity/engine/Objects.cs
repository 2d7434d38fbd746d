using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;

namespace UnityEngine
{
    public class Object
    {
        [SerializeField] string objectName;
        internal bool isDestroyed;
        /// <summary>Whether it is a file of the project.</summary>
        internal bool isAsset;

        public virtual string name { get => objectName; set => objectName = value; }

        public static T Instantiate<T>(T original) where T : Object
        {
            Object copy = original is Texture2D texture ? texture.Copy() : (Object)Game.Spawn(original as GameObject);
            copy.name = $"{original.name}(Clone)";
            return (T)copy;
        }

        public static void Destroy(Object target)
        {
            if (target is GameObject root)
                Game.Remove(root);
            target.isDestroyed = true;
        }

        // In Unity, a destroyed object equals null.
        public static bool operator ==(Object a, Object b) => ReferenceEquals(Living(a), Living(b));
        public static bool operator !=(Object a, Object b) => !(a == b);
        public override bool Equals(object other) => this == other as Object;
        public override int GetHashCode() => base.GetHashCode();

        static object Living(Object target) => ReferenceEquals(target, null) || target.isDestroyed ? null : target;
    }

    public sealed class GameObject : Object
    {
        internal readonly List<Component> components = new List<Component>();

        public GameObject(string name)
        {
            this.name = name;
            transform = AddComponent<Transform>();
        }

        public Transform transform { get; }
        public int layer { get; set; }

        public T AddComponent<T>() where T : Component => (T)AddComponent(typeof(T));
        public T GetComponent<T>() => transform.GetComponent<T>();
        public T[] GetComponentsInChildren<T>(bool includeInactive = false) => transform.GetComponentsInChildren<T>();

        public Component AddComponent(Type type)
        {
            if (type.IsDefined(typeof(DisallowMultipleComponent), true) && components.Any(type.IsInstanceOfType))
                throw new InvalidOperationException($"{name} has a {type.Name} already.");
            var component = (Component)Activator.CreateInstance(type);
            component.gameObject = this;
            components.Add(component);
            return component;
        }
    }

    /// <summary>Every object is active here, so includeInactive changes nothing.</summary>
    public class Component : Object
    {
        public GameObject gameObject { get; internal set; }
        public Transform transform => gameObject.transform;
        public override string name => gameObject.name;

        public T[] GetComponents<T>() => gameObject.components.OfType<T>().ToArray();
        public T GetComponent<T>() => GetComponents<T>().FirstOrDefault();

        public T[] GetComponentsInChildren<T>(bool includeInactive = false) =>
            GetComponents<T>().Concat(transform.children.SelectMany(one => one.GetComponentsInChildren<T>())).ToArray();

        public T GetComponentInParent<T>(bool includeInactive = false) =>
            GetComponents<T>().Any() || transform.parent == null
                ? GetComponent<T>()
                : transform.parent.GetComponentInParent<T>();
    }

    public class Transform : Component, IEnumerable
    {
        internal readonly List<Transform> children = new List<Transform>();
        [SerializeField] Vector3 position;
        [SerializeField] Quaternion rotation = Quaternion.identity;
        [SerializeField] Vector3 scale = Vector3.one;

        public Transform parent { get; private set; }
        public Vector3 localPosition { get => position; set => position = value; }
        public Quaternion localRotation { get => rotation; set => rotation = value; }
        public Vector3 localScale { get => scale; set => scale = value; }

        public IEnumerator GetEnumerator() => children.GetEnumerator();

        public void SetParent(Transform parent, bool worldPositionStays)
        {
            if (worldPositionStays || this.parent != null)
                throw new NotImplementedException();
            this.parent = parent;
            parent.children.Add(this);
        }

        public Vector3 TransformPoint(Vector3 point)
        {
            Vector3 inParent = position + rotation * Vector3.Scale(scale, point);
            return parent == null ? inParent : parent.TransformPoint(inParent);
        }

        public Vector3 TransformDirection(Vector3 direction) =>
            parent == null ? rotation * direction : parent.TransformDirection(rotation * direction);

        public Vector3 InverseTransformPoint(Vector3 point)
        {
            Vector3 inParent = parent == null ? point : parent.InverseTransformPoint(point);
            Vector3 scaled = Quaternion.Inverse(rotation) * (inParent - position);
            return new Vector3(scaled.x / scale.x, scaled.y / scale.y, scaled.z / scale.z);
        }
    }

    public class MonoBehaviour : Component
    {
        [SerializeField] bool isEnabled = true;
        internal bool hasStarted;

        public bool enabled { get => isEnabled; set => isEnabled = value; }
    }

    public static class Application
    {
        public static bool isPlaying { get; internal set; }
    }

    public sealed class SerializeField : Attribute { }
    public sealed class HideInInspector : Attribute { }
    public sealed class DisallowMultipleComponent : Attribute { }
    public sealed class AddComponentMenu : Attribute { public AddComponentMenu(string menuName) { } }
    public class TooltipAttribute : Attribute { public TooltipAttribute(string tooltip) { } }
    public sealed class RangeAttribute : Attribute { public RangeAttribute(float min, float max) { } }
}
