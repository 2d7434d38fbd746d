using System;
using UnityEditor;
using UnityEngine;

namespace Windowsmith
{
    /// <summary>Copies each window's FBX user properties to a component.</summary>
    public class WindowsmithImporter : AssetPostprocessor
    {
        /// <summary>Unity imports the project's models again when this number changes.</summary>
        public override uint GetVersion() => 2;

        void OnPostprocessGameObjectWithUserProperties(GameObject node, string[] names, object[] values)
        {
            object Property(string name)
            {
                int index = Array.IndexOf(names, name);
                return index < 0 ? null : values[index];
            }

            // A building has no "windowsmith" mark, and a mesh of joined windows has the mark but no single id.
            if (Property("windowsmith") == null || Property("id") == null) return;

            var window = node.AddComponent<WindowsmithWindow>();
            window.id = Convert.ToString(Property("id"));
            window.kind = Convert.ToString(Property("kind"));
            window.size = new Vector2(Convert.ToSingle(Property("width")), Convert.ToSingle(Property("height")));
            window.score = Convert.ToSingle(Property("score"));
        }
    }
}
