using UnityEngine;

namespace Windowsmith
{
    /// <summary>What Windowsmith knows of a window or a door. It is added when the FBX file is imported.</summary>
    [DisallowMultipleComponent]
    public class WindowsmithWindow : MonoBehaviour
    {
        public string id;
        public string kind;
        [Tooltip("Width and height in metres")] public Vector2 size;
        [Range(0, 1)] public float score;
    }
}
