using System.Linq;
using UnityEngine;

namespace Windowsmith
{
    /// <summary>Sets a building up to show its framed windows nearby, and its original wall from afar.</summary>
    static class DetailLevels
    {
        /// <summary>Metres from the wall at which a 6 cm frame is about one pixel on a 1080-pixel screen.</summary>
        const float SwitchDistance = 60;
        /// <summary>The height that a camera with Unity's default 60 degrees sees, for each unit of distance.</summary>
        const float ViewHeightPerDistance = 1.155f;
        /// <summary>A level's threshold must be a share of the screen's height, however tall the tower is.</summary>
        const float HighestThreshold = 0.99f;

        /// <summary>Adds a LODGroup to the building. Any other mesh that hangs on it is shown at both levels.</summary>
        public static void AddTo(WindowsmithBuilding building, Renderer[] near, Renderer[] far)
        {
            float size = far.Max(part => LongestSide(part.bounds.size));
            // Unity measures from the building's middle.
            float distance = size / 2 + SwitchDistance * building.unitsPerMetre;
            float threshold = Mathf.Min(size / (distance * ViewHeightPerDistance), HighestThreshold);

            var group = building.gameObject.AddComponent<LODGroup>();
            // With a threshold of 0, the far level is never culled.
            group.SetLODs(new[] { new LOD(threshold, near), new LOD(0, far) });
            group.RecalculateBounds();
        }

        static float LongestSide(Vector3 size) => Mathf.Max(size.x, Mathf.Max(size.y, size.z));
    }
}
