using System;
using System.Collections.Generic;
using System.Linq;

namespace UnityEngine
{
    public class Texture : Object
    {
        public int width { get; internal set; }
        public int height { get; internal set; }
        public bool isReadable { get; internal set; }
    }

    public sealed class Texture2D : Texture
    {
        /// <summary>Row by row from the bottom left. Only Apply brings them to the screen.</summary>
        internal Color[] pixels;
        internal Color[] onScreen;
        internal bool isCompressed;
        internal int uploads;

        public Color[] GetPixels(int x, int y, int blockWidth, int blockHeight) =>
            Block(x, y, blockWidth, blockHeight).Select(index => pixels[index]).ToArray();

        public void SetPixels(int x, int y, int blockWidth, int blockHeight, Color[] colors)
        {
            if (isCompressed)
                throw new ArgumentException($"{name} is compressed.");
            int[] indices = Block(x, y, blockWidth, blockHeight);
            for (int place = 0; place < indices.Length; place++)
                pixels[indices[place]] = colors[place];
        }

        public void Apply()
        {
            onScreen = pixels.ToArray();
            uploads++;
        }

        int[] Block(int x, int y, int blockWidth, int blockHeight)
        {
            if (!isReadable || x < 0 || y < 0 || x + blockWidth > width || y + blockHeight > height)
                throw new ArgumentException($"That block of {name} cannot be read.");
            var rows = Enumerable.Range(y, blockHeight);
            return rows.SelectMany(row => Enumerable.Range(row * width + x, blockWidth)).ToArray();
        }

        internal Texture2D Copy()
        {
            var copy = (Texture2D)MemberwiseClone();
            copy.pixels = pixels.ToArray();
            copy.isAsset = false;
            return copy;
        }

        internal Color Sample(Vector2 uv) => onScreen[(int)(uv.y * height) * width + (int)(uv.x * width)];
    }

    [Flags]
    public enum MaterialGlobalIlluminationFlags { None = 0, RealtimeEmissive = 1, EmissiveIsBlack = 4 }

    public class Material : Object
    {
        // The properties of its shader.
        internal readonly Dictionary<string, Texture> textures = new Dictionary<string, Texture>();
        internal readonly Dictionary<string, float> numbers = new Dictionary<string, float>();
        readonly HashSet<string> keywords = new HashSet<string>();

        internal Material() { }

        public Material(Material source)
        {
            name = source.name;
            textures = new Dictionary<string, Texture>(source.textures);
            numbers = new Dictionary<string, float>(source.numbers);
            keywords = new HashSet<string>(source.keywords);
        }

        public MaterialGlobalIlluminationFlags globalIlluminationFlags { get; set; }

        public bool HasProperty(string name) => textures.ContainsKey(name) || numbers.ContainsKey(name);
        public Texture GetTexture(string name) => textures[name];
        public void SetTexture(string name, Texture value) => textures[name] = value;
        public float GetFloat(string name) => numbers[name];
        public void SetFloat(string name, float value) => numbers[name] = value;
        public void EnableKeyword(string keyword) => keywords.Add(keyword);
        public bool IsKeywordEnabled(string keyword) => keywords.Contains(keyword);
    }

    /// <summary>Each three corners are a triangle, which is clockwise from the front.</summary>
    public sealed class Mesh : Object
    {
        internal Vector3[] corners;
        internal Vector2[] uvs;
        internal int[] materialOfTriangle;
    }

    public class Renderer : Component
    {
        [SerializeField] internal Mesh mesh;
        [SerializeField] List<Material> materials;

        /// <summary>As in Unity, the array is a copy.</summary>
        public Material[] sharedMaterials { get => materials.ToArray(); set => materials = value.ToList(); }

        public Bounds bounds => new Bounds { size = new Vector3(Extent(0), Extent(1), Extent(2)) };

        float Extent(int axis)
        {
            float[] places = mesh.corners.Select(corner => transform.TransformPoint(corner)[axis]).ToArray();
            return places.Max() - places.Min();
        }
    }

    public struct LOD
    {
        public float screenRelativeTransitionHeight;
        public Renderer[] renderers;

        public LOD(float screenRelativeTransitionHeight, Renderer[] renderers)
        {
            this.screenRelativeTransitionHeight = screenRelativeTransitionHeight;
            this.renderers = renderers;
        }
    }

    public class LODGroup : Component
    {
        LOD[] levels;

        public LOD[] GetLODs() => levels;
        public void SetLODs(LOD[] lods) => levels = lods;
        public void RecalculateBounds() { }
    }
}
