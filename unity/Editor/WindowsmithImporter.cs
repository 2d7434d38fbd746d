using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using UnityEditor;
using UnityEngine;

namespace Windowsmith
{
    /// <summary>Turns an exported FBX file's user properties into components. Other models are left alone.</summary>
    public class WindowsmithImporter : AssetPostprocessor
    {
        const string OriginProperty = "windowsmith_origin";
        const string TableProperty = "windowsmith_windows";
        const string PartProperty = "windowsmith_part";

        readonly Dictionary<Transform, NodeProperties> nodes = new Dictionary<Transform, NodeProperties>();

        ModelImporter Model => (ModelImporter)assetImporter;

        /// <summary>Unity imports the project's models again when this number changes.</summary>
        public override uint GetVersion() => 3;

        // Unity calls this before the node's children exist, so the work waits for OnPostprocessModel.
        void OnPostprocessGameObjectWithUserProperties(GameObject node, string[] names, object[] values)
        {
            nodes[node.transform] = new NodeProperties(names, values);
        }

        void OnPostprocessModel(GameObject root)
        {
            foreach (Transform node in root.GetComponentsInChildren<Transform>(true))
            {
                if (Has(node, OriginProperty))
                    AddOrigin(node);
                if (Has(node, TableProperty) || Children(node).Any(IsWindow))
                    AddBuilding(node);
            }
            // Only now can a building tell its own renderers from those of a building that hangs on it.
            foreach (WindowsmithBuilding building in root.GetComponentsInChildren<WindowsmithBuilding>(true))
            {
                GlassSettings.ApplyTo(building);
                AddDetailLevels(building);
            }
            nodes.Clear();
        }

        bool Has(Transform node, string property) => nodes.ContainsKey(node) && nodes[node].Has(property);

        // A mesh of joined windows has the mark too, but no single id.
        bool IsWindow(Transform node) => Has(node, "windowsmith") && Has(node, "id");

        bool IsFarPart(Transform node) => Has(node, PartProperty) && nodes[node].Text(PartProperty) == "far";

        bool IsNearPart(Transform node) => IsWindow(node) || (Has(node, PartProperty) && !IsFarPart(node));

        static IEnumerable<Transform> Children(Transform node) => node.Cast<Transform>();

        void AddOrigin(Transform node)
        {
            double[] coordinates = nodes[node].Text(OriginProperty)
                .Split(',')
                .Select(text => double.Parse(text, CultureInfo.InvariantCulture))
                .ToArray();
            var origin = node.gameObject.AddComponent<WindowsmithOrigin>();
            origin.x = coordinates[0];
            origin.y = coordinates[1];
            origin.z = coordinates[2];
        }

        void AddBuilding(Transform node)
        {
            var building = node.gameObject.AddComponent<WindowsmithBuilding>();
            building.unitsPerMetre = Model.globalScale;
            Transform[] windowNodes = Children(node).Where(IsWindow).ToArray();
            foreach (Transform windowNode in windowNodes)
                AddWindow(windowNode, building);

            if (Has(node, TableProperty))
                ReadTable(building, nodes[node].Text(TableProperty));
            else
                building.windows = windowNodes.Select(WindowOf).ToList();
            foreach (WindowInfo window in building.windows)
                window.building = building;
        }

        void AddWindow(Transform node, WindowsmithBuilding building)
        {
            NodeProperties properties = nodes[node];
            var window = node.gameObject.AddComponent<WindowsmithWindow>();
            window.id = properties.Text("id");
            window.kind = properties.Text("kind");
            window.size = SizeOf(properties);
            window.score = properties.Number("score");
            window.building = building;
        }

        static Vector2 SizeOf(NodeProperties window) => new Vector2(window.Number("width"), window.Number("height"));

        /// <summary>Describes a flat window from its own node, which stands at its centre with Z outward.</summary>
        WindowInfo WindowOf(Transform node)
        {
            NodeProperties properties = nodes[node];
            return new WindowInfo
            {
                id = properties.Text("id"),
                kind = properties.Text("kind"),
                wall = properties.Index("wall"),
                floor = properties.Index("floor"),
                column = properties.Index("column"),
                type = properties.Index("type"),
                score = properties.Number("score"),
                size = SizeOf(properties) * Model.globalScale,
                centre = node.localPosition,
                normal = node.localRotation * Vector3.forward,
            };
        }

        void ReadTable(WindowsmithBuilding building, string json)
        {
            var table = JsonUtility.FromJson<WindowTable>(json);
            if (table.format > WindowTable.NewestFormat)
            {
                context.LogImportError($"{assetPath} comes from a newer Windowsmith; update its Unity package.");
                return;
            }
            if (Model.bakeAxisConversion)
                context.LogImportWarning($"Turn Bake Axis Conversion off for {assetPath}, or rays may miss.");
            building.windows = table.ToWindows(Model.globalScale);
            if (table.columns > 0)
                building.gameObject.AddComponent<WindowsmithLights>().columns = table.columns;
        }

        void AddDetailLevels(WindowsmithBuilding building)
        {
            Transform wall = building.transform;
            Renderer[] far = RenderersOf(Children(wall).Where(IsFarPart));
            if (far.Length == 0)
                return;
            Renderer[] near = RenderersOf(Children(wall).Where(IsNearPart).Prepend(wall));
            DetailLevels.AddTo(building, near, far);
        }

        static Renderer[] RenderersOf(IEnumerable<Transform> parts)
        {
            return parts.SelectMany(part => part.GetComponents<Renderer>()).ToArray();
        }
    }
}
