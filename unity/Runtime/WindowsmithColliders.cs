using UnityEngine;

namespace Windowsmith
{
    /// <summary>Gives a box collider to each window at and below this object, when the game starts.</summary>
    [DisallowMultipleComponent]
    [AddComponentMenu("Windowsmith/Window Colliders")]
    public class WindowsmithColliders : MonoBehaviour
    {
        /// <summary>In metres. Half of it stands out, so a ray meets the box before the wall's collider.</summary>
        const float Thickness = 0.1f;

        public bool isTrigger;

        /// <summary>It is serialised so that a copy, which gets the boxes too, does not make them again.</summary>
        [SerializeField, HideInInspector] bool hasMadeBoxes;

        void Start()
        {
            if (hasMadeBoxes)
                return;
            hasMadeBoxes = true;
            foreach (WindowsmithBuilding building in GetComponentsInChildren<WindowsmithBuilding>(true))
            {
                foreach (WindowInfo window in building.Windows)
                    AddBox(building, window);
            }
        }

        void AddBox(WindowsmithBuilding building, WindowInfo window)
        {
            // A box cannot be turned within its object, so each has an object of its own.
            var holder = new GameObject($"{window.Kind} {window.Id}") { layer = building.gameObject.layer };
            holder.transform.SetParent(building.transform, false);
            holder.transform.localPosition = window.centre;
            holder.transform.localRotation = window.Facing;

            float depth = (window.IsBalcony ? WindowsmithBuilding.BalconyDepth : Thickness) * building.unitsPerMetre;
            var box = holder.AddComponent<BoxCollider>();
            box.size = new Vector3(window.size.x, window.size.y, depth);
            box.center = new Vector3(0, 0, window.IsBalcony ? depth / 2 : 0);
            box.isTrigger = isTrigger;
        }
    }
}
