using System;
using System.Collections.Generic;
using System.IO;
using UnityEditor;
using UnityEngine;

namespace Windowsmith
{
    /// <summary>Gives the glass and its lights texture the settings that an FBX file cannot carry into Unity.</summary>
    public class GlassSettings : AssetPostprocessor
    {
        /// <summary>The exported glass's numbers. Unity imports every FBX material as rough and not metallic.</summary>
        static readonly Dictionary<string, float> Surface = new Dictionary<string, float>
        {
            ["_Metallic"] = 0.45f,
            // The Standard shader and URP's Lit have different names for smoothness.
            ["_Glossiness"] = 0.92f,
            ["_Smoothness"] = 0.92f,
        };

        // OnPreprocessTexture would have Unity import every texture of the project again when this package arrives.
        void OnPreprocessAsset()
        {
            var texture = assetImporter as TextureImporter;
            if (texture == null || !Glass.IsLightsName(Path.GetFileNameWithoutExtension(assetPath)))
                return;
            // A script can paint only such a texture.
            texture.isReadable = true;
            texture.textureCompression = TextureImporterCompression.Uncompressed;
        }

        /// <summary>Makes a building's glass reflect and glow, unless the user has extracted it.</summary>
        internal static void ApplyTo(WindowsmithBuilding building)
        {
            Material glass = Glass.Of(building);
            if (glass == null || EditorUtility.IsPersistent(glass))
                return;
            // A build holds a shader's emissive variant only if one of its materials has the keyword.
            glass.EnableKeyword("_EMISSION");
            glass.globalIlluminationFlags = MaterialGlobalIlluminationFlags.RealtimeEmissive;
            // Flat windows that keep their painted pictures have a material called panes_N, which stays matt.
            if (!glass.name.StartsWith("glass_", StringComparison.Ordinal))
                return;
            foreach (KeyValuePair<string, float> property in Surface)
            {
                if (glass.HasProperty(property.Key))
                    glass.SetFloat(property.Key, property.Value);
            }
        }
    }
}
