using UnityEngine;

namespace Windowsmith
{
    /// <summary>
    /// What the export took off the model's own coordinates, which have Z up. Unity's point (a, b, c) in the model lies
    /// at (x - a, y - c, z + b) there.
    /// </summary>
    [DisallowMultipleComponent]
    public class WindowsmithOrigin : MonoBehaviour
    {
        public double x;
        public double y;
        public double z;
    }
}
