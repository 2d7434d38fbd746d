using System;
using System.Linq;
using UnityEngine;

namespace Windowsmith
{
    /// <summary>
    /// Carries out SetLit for the building on the same object. It copies nothing until the first light is switched, and
    /// it is enabled only while a change waits to be shown.
    /// </summary>
    [DisallowMultipleComponent]
    [AddComponentMenu("")]
    public class WindowsmithLights : MonoBehaviour
    {
        /// <summary>How many cells the lights texture has in a row.</summary>
        [SerializeField, HideInInspector] internal int columns;
        /// <summary>It is serialised so that a switched building's copy knows that it shows another's lights.</summary>
        [SerializeField, HideInInspector] bool wasSwitched;

        [NonSerialized] GlassCopy glass;
        [NonSerialized] int firstCell;

        internal void Switch(WindowInfo window, bool isLit, Color colour)
        {
            if (!window.HasLight)
                return;
            if (glass == null)
                TakeOwnGlass();
            window.isLit = isLit;
            window.lightColour = colour;
            Paint(window);
        }

        void Paint(WindowInfo window)
        {
            glass.Paint(window, columns);
            enabled = true;
        }

        /// <summary>Puts a copy of the glass on the building, and paints each window's state into it.</summary>
        void TakeOwnGlass()
        {
            var building = GetComponent<WindowsmithBuilding>();
            Material shown = PaintableGlassOf(building);
            WindowInfo[] withLight = building.Windows.Where(window => window.HasLight).ToArray();
            firstCell = withLight[0].cell;
            glass = GlassCopy.Claim(shown, firstCell);
            wasSwitched = true;
            foreach (Renderer part in building.OwnRenderers())
            {
                Material[] materials = part.sharedMaterials;
                if (materials.Contains(shown))
                    part.sharedMaterials = materials.Select(one => one == shown ? glass.Material : one).ToArray();
            }
            foreach (WindowInfo window in withLight)
                Paint(window);
        }

        /// <summary>Returns the glass that the building shows, or throws with why it cannot be painted.</summary>
        Material PaintableGlassOf(WindowsmithBuilding building)
        {
            // Outside Play mode the copy would be saved with the scene.
            if (!Application.isPlaying)
                throw new InvalidOperationException("Lights can be switched only while the game runs.");
            Material material = Glass.Of(building);
            if (material == null)
            {
                throw new InvalidOperationException(
                    $"No material of {name} has a lights texture as its {Glass.EmissionMap}; " +
                    "put the export's Textures folder beside the model, and reimport the model.");
            }
            Texture2D lights = Glass.LightsOf(material);
            if (!lights.isReadable)
                throw new InvalidOperationException($"The texture {lights.name} is not readable; reimport it.");
            return material;
        }

        void Awake()
        {
            if (wasSwitched && glass == null)
                TakeOwnGlass();
        }

        // An upload sends the whole texture, so all of a frame's changes go in one.
        void LateUpdate()
        {
            glass?.Upload();
            enabled = false;
        }

        void OnDestroy() => glass?.Release(firstCell);
    }
}
