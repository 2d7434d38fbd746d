using System.Collections.Generic;
using System.Linq;
using UnityEngine;

namespace Windowsmith
{
    /// <summary>
    /// A copy of a glass material and its lights texture, which the game may paint while the assets stay as they are.
    /// Buildings that share the material in the file also share the copy. Two instances of one building show the same
    /// cells, so each is given a copy of its own.
    /// </summary>
    class GlassCopy
    {
        static readonly List<GlassCopy> copies = new List<GlassCopy>();

        readonly Material original;
        readonly Texture2D texture;
        /// <summary>The first cell of each building that shows this copy.</summary>
        readonly HashSet<int> claimedCells = new HashSet<int>();
        bool needsUpload;

        public Material Material { get; }

        GlassCopy(Material original)
        {
            this.original = original;
            Texture2D lights = Glass.LightsOf(original);
            texture = Object.Instantiate(lights);
            texture.name = lights.name;
            Material = new Material(original);
            Material.SetTexture(Glass.EmissionMap, texture);
        }

        /// <summary>Returns a copy of the glass in which no other building paints the cells from that one on.</summary>
        public static GlassCopy Claim(Material glass, int firstCell)
        {
            // A building that was instantiated from a lit one starts out with that one's copy.
            Material original = copies.FirstOrDefault(other => other.Material == glass)?.original ?? glass;
            GlassCopy copy = copies.FirstOrDefault(
                other => other.original == original && !other.claimedCells.Contains(firstCell));
            if (copy == null)
            {
                copy = new GlassCopy(original);
                copies.Add(copy);
            }
            copy.claimedCells.Add(firstCell);
            return copy;
        }

        /// <summary>Gives up a claim. The last one takes the copy with it.</summary>
        public void Release(int firstCell)
        {
            claimedCells.Remove(firstCell);
            if (claimedCells.Count > 0)
                return;
            copies.Remove(this);
            Object.Destroy(Material);
            Object.Destroy(texture);
        }

        /// <summary>Fills a window's cell with its room in its light's colour, or with black.</summary>
        /// <param name="columns">How many square cells the texture has in a row. Cell 0 is at the bottom left.</param>
        public void Paint(WindowInfo window, int columns)
        {
            int side = texture.width / columns;
            Color light = window.isLit ? window.lightColour : Color.black;
            int stencil = window.stencil;
            Color[] room = texture.GetPixels(stencil % columns * side, stencil / columns * side, side, side);
            for (int index = 0; index < room.Length; index++)
                room[index] *= light;
            texture.SetPixels(window.cell % columns * side, window.cell / columns * side, side, side, room);
            needsUpload = true;
        }

        /// <summary>Sends the texture to the graphics card, if it was painted since the last time.</summary>
        public void Upload()
        {
            if (needsUpload)
                texture.Apply();
            needsUpload = false;
        }
    }
}
