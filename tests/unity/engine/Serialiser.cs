using System;
using System.Collections;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.Serialization.Json;
using System.Text;

namespace UnityEngine
{
    public static class JsonUtility
    {
        /// <summary>This is stricter than Unity's, since it fails if the text lacks one of the fields.</summary>
        public static T FromJson<T>(string json)
        {
            var settings = new DataContractJsonSerializerSettings { MaxItemsInObjectGraph = int.MaxValue };
            var text = new MemoryStream(Encoding.UTF8.GetBytes(json));
            return (T)new DataContractJsonSerializer(typeof(T), settings).ReadObject(text);
        }
    }

    /// <summary>Copies a hierarchy as a prefab does: only the fields that Unity serialises come through.</summary>
    class Serialiser
    {
        readonly Dictionary<Object, Object> copyOf = new Dictionary<Object, Object>();

        public static GameObject Copy(GameObject root)
        {
            var serialiser = new Serialiser();
            GameObject copy = serialiser.CopyShape(root);
            foreach (KeyValuePair<Object, Object> pair in serialiser.copyOf)
                serialiser.CopyFields(pair.Key, pair.Value);
            return copy;
        }

        GameObject CopyShape(GameObject original)
        {
            var copy = new GameObject(original.name) { layer = original.layer };
            copyOf[original] = copy;
            foreach (Component component in original.components)
                copyOf[component] = component is Transform ? copy.transform : copy.AddComponent(component.GetType());
            foreach (Transform child in original.transform)
                CopyShape(child.gameObject).transform.SetParent(copy.transform, false);
            return copy;
        }

        void CopyFields(object original, object copy)
        {
            const BindingFlags declared =
                BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.DeclaredOnly;
            for (Type type = original.GetType(); type != null; type = type.BaseType)
            {
                foreach (FieldInfo field in type.GetFields(declared).Where(IsSerialised))
                    field.SetValue(copy, CopyValue(field.GetValue(original)));
            }
        }

        static bool IsSerialised(FieldInfo field) =>
            (field.IsPublic || field.IsDefined(typeof(SerializeField))) && !field.IsNotSerialized && !field.IsInitOnly;

        /// <summary>A reference into the hierarchy leads to the copy, and one to anything else stays.</summary>
        object CopyValue(object value)
        {
            if (value == null || value is string || value.GetType().IsValueType)
                return value;
            if (value is Object reference)
                return copyOf.ContainsKey(reference) ? copyOf[reference] : reference;
            if (!value.GetType().IsSerializable || value is IDictionary)
                return null;
            object copy = Activator.CreateInstance(value.GetType());
            if (value is IList items)
            {
                foreach (object item in items)
                    ((IList)copy).Add(CopyValue(item));
            }
            else
            {
                CopyFields(value, copy);
            }
            return copy;
        }
    }
}
