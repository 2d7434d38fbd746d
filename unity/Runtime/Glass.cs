using System.Linq;
using System.Text.RegularExpressions;
using UnityEngine;

namespace Windowsmith
{
    /// <summary>
    /// Recognises the material of a building's panes by its emission map, the lights texture. So it is also found after
    /// the user has extracted, renamed or replaced it.
    /// </summary>
    static class Glass
    {
        /// <summary>The Standard shader and URP's Lit both call it this.</summary>
        public const string EmissionMap = "_EmissionMap";

        static readonly Regex LightsName = new Regex(@"^lights_\d+-[0-9a-f]{6}$");

        /// <summary>Tells whether the export gives such a name, without the extension, to a lights texture.</summary>
        public static bool IsLightsName(string name) => LightsName.IsMatch(name);

        /// <summary>Returns a material's lights texture, or null if it is no glass.</summary>
        public static Texture2D LightsOf(Material material)
        {
            if (material == null || !material.HasProperty(EmissionMap))
                return null;
            var texture = material.GetTexture(EmissionMap) as Texture2D;
            return texture != null && IsLightsName(texture.name) ? texture : null;
        }

        /// <summary>Returns a building's glass, or null if it has none.</summary>
        public static Material Of(WindowsmithBuilding building)
        {
            return building.OwnRenderers()
                .SelectMany(renderer => renderer.sharedMaterials)
                .FirstOrDefault(material => LightsOf(material) != null);
        }
    }
}
