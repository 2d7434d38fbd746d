using System.Collections.Generic;
using System.Linq;
using System.Reflection;

namespace UnityEngine
{
    /// <summary>The running scene, which sends Unity's messages to its scripts.</summary>
    static class Game
    {
        static readonly List<GameObject> roots = new List<GameObject>();

        public static T[] All<T>() => roots.SelectMany(root => root.GetComponentsInChildren<T>()).ToArray();

        /// <summary>Puts a copy of a hierarchy into the scene.</summary>
        public static GameObject Spawn(GameObject original)
        {
            GameObject root = Serialiser.Copy(original);
            roots.Add(root);
            foreach (MonoBehaviour script in root.GetComponentsInChildren<MonoBehaviour>())
                Send(script, "Awake");
            return root;
        }

        public static void Remove(GameObject root)
        {
            roots.Remove(root);
            foreach (MonoBehaviour script in root.GetComponentsInChildren<MonoBehaviour>())
                Send(script, "OnDestroy");
        }

        public static void RunFrame()
        {
            foreach (MonoBehaviour script in All<MonoBehaviour>().Where(one => one.enabled && !one.hasStarted))
            {
                script.hasStarted = true;
                Send(script, "Start");
            }
            foreach (MonoBehaviour script in All<MonoBehaviour>().Where(one => one.enabled))
                Send(script, "LateUpdate");
        }

        /// <summary>Calls a method by its name, if the receiver has it. Unity finds private ones too.</summary>
        public static void Send(object receiver, string message, params object[] arguments)
        {
            const BindingFlags anyMethod = BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic;
            receiver.GetType().GetMethod(message, anyMethod)?.Invoke(receiver, arguments);
        }
    }
}
