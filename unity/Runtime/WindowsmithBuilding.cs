using System;
using System.Collections.Generic;
using System.Linq;
using UnityEngine;

namespace Windowsmith
{
    /// <summary>Knows a building's windows, and finds them by id, floor or place.</summary>
    [DisallowMultipleComponent]
    public class WindowsmithBuilding : MonoBehaviour
    {
        /// <summary>Metres by which a point may miss a window's edge. Reveals lie on it, and sills beyond.</summary>
        const float EdgeMargin = 0.1f;
        /// <summary>Metres that a window's parts may lie before or behind the wall's face.</summary>
        const float WindowDepth = 0.5f;
        /// <summary>Metres by which an exported balcony projects.</summary>
        internal const float BalconyDepth = 1.2f;

        [SerializeField, HideInInspector] internal List<WindowInfo> windows = new List<WindowInfo>();
        /// <summary>The Scale Factor with which the model was imported.</summary>
        [SerializeField, HideInInspector] internal float unitsPerMetre = 1;

        [NonSerialized] ILookup<string, WindowInfo> byId;

        /// <summary>Its windows, doors and balconies. One that was arrayed in Blender is here for each pane.</summary>
        public IReadOnlyList<WindowInfo> Windows => windows;

        /// <summary>Whether it was exported with glass that can be lit.</summary>
        public bool HasLights => GetComponent<WindowsmithLights>() != null;

        internal WindowsmithLights Lights => HasLights
            ? GetComponent<WindowsmithLights>()
            : throw new InvalidOperationException($"{name} has no lights; export it with framed or glass windows.");

        ILookup<string, WindowInfo> ById => byId ?? (byId = windows.ToLookup(window => window.id));

        /// <summary>Returns the window with that id, or null.</summary>
        public WindowInfo Find(string id) => ById[id].FirstOrDefault();

        /// <summary>Returns the windows of a floor, on all walls.</summary>
        public IEnumerable<WindowInfo> OnFloor(int floor) => windows.Where(window => window.floor == floor);

        /// <summary>Switches the light behind the window with that id on or off.</summary>
        public void SetLit(string id, bool isLit)
        {
            if (!ById.Contains(id))
                throw new ArgumentException($"{name} has no window with the id {id}.", nameof(id));
            foreach (WindowInfo pane in ById[id])
                pane.SetLit(isLit);
        }

        /// <summary>Returns the window that a ray hit, or null if it hit plain wall or no building.</summary>
        public static WindowInfo WindowHit(RaycastHit hit)
        {
            if (hit.collider == null)
                return null;
            var building = hit.collider.GetComponentInParent<WindowsmithBuilding>();
            if (building == null)
                return null;
            WindowInfo atPoint = building.WindowAt(hit.point);
            // A window's own object counts wherever it is hit, also after the game has moved it.
            var ownObject = hit.collider.GetComponentInParent<WindowsmithWindow>();
            return ownObject == null || ownObject.id == atPoint?.id ? atPoint : building.Find(ownObject.id);
        }

        /// <summary>Returns the window at a point of the world, or null. It comes before a balcony around it.</summary>
        public WindowInfo WindowAt(Vector3 point)
        {
            Vector3 local = transform.InverseTransformPoint(point);
            return windows
                .Where(window => Holds(window, local))
                .OrderBy(window => window.IsBalcony)
                .ThenBy(window => GapTo(window, local).sqrMagnitude)
                .FirstOrDefault();
        }

        /// <summary>Tells whether a point in the building's coordinates is near enough to be on the window.</summary>
        bool Holds(WindowInfo window, Vector3 point)
        {
            float depth = window.IsBalcony ? BalconyDepth + EdgeMargin : WindowDepth;
            // Most windows are far off, and this spares them the turn into their own axes.
            float reach = window.size.x + window.size.y + depth * unitsPerMetre;
            if ((point - window.centre).sqrMagnitude > reach * reach)
                return false;
            Vector3 gap = GapTo(window, point) / unitsPerMetre;
            return gap.x <= EdgeMargin && gap.y <= EdgeMargin && gap.z <= depth;
        }

        /// <summary>Returns how far a point lies outside a window's rectangle: across, up, and off its plane.</summary>
        static Vector3 GapTo(WindowInfo window, Vector3 point)
        {
            Vector3 offset = Quaternion.Inverse(window.Facing) * (point - window.centre);
            return new Vector3(
                Mathf.Max(Mathf.Abs(offset.x) - window.size.x / 2, 0),
                Mathf.Max(Mathf.Abs(offset.y) - window.size.y / 2, 0),
                Mathf.Abs(offset.z));
        }

        /// <summary>Returns the renderers at and below it, without those of other buildings that hang on it.</summary>
        internal IEnumerable<Renderer> OwnRenderers()
        {
            return GetComponentsInChildren<Renderer>(true)
                .Where(candidate => candidate.GetComponentInParent<WindowsmithBuilding>(true) == this);
        }
    }
}
