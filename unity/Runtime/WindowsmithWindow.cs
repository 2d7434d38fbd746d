using UnityEngine;

namespace Windowsmith
{
    /// <summary>Marks the object of a window, a door or a balcony. Joined windows have no such objects.</summary>
    [DisallowMultipleComponent]
    public class WindowsmithWindow : MonoBehaviour
    {
        public string id;
        public string kind;
        [Tooltip("Width and height in metres")] public Vector2 size;
        [Range(0, 1)] public float score;

        [SerializeField, HideInInspector] internal WindowsmithBuilding building;

        /// <summary>The building's record of this window, which also has its floor, its place and its light.</summary>
        public WindowInfo Info => building.Find(id);

        /// <summary>Switches the light behind this window on or off.</summary>
        public void SetLit(bool isLit) => building.SetLit(id, isLit);
    }
}
