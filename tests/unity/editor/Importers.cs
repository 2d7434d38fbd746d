// This stands in for UnityEditor.dll, as far as the package uses it. Public members follow Unity's scripting reference.
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using UnityEngine;

[assembly: InternalsVisibleTo("Checks")]

namespace UnityEditor.AssetImporters
{
    public class AssetImportContext
    {
        internal readonly List<string> messages = new List<string>();

        public void LogImportError(string msg, Object obj = null) => messages.Add(msg);
        public void LogImportWarning(string msg, Object obj = null) => messages.Add(msg);
    }
}

namespace UnityEditor
{
    public class AssetImporter : Object { }

    public class ModelImporter : AssetImporter
    {
        public float globalScale { get; set; } = 1;
        public bool bakeAxisConversion { get; set; }
    }

    public enum TextureImporterCompression { Uncompressed, Compressed }

    public sealed class TextureImporter : AssetImporter
    {
        public bool isReadable { get; set; }
        public TextureImporterCompression textureCompression { get; set; } = TextureImporterCompression.Compressed;
    }

    public class AssetPostprocessor
    {
        public string assetPath { get; set; }
        public AssetImporter assetImporter { get; internal set; }
        public AssetImporters.AssetImportContext context { get; internal set; }

        public virtual uint GetVersion() => 0;
    }

    public class EditorUtility
    {
        public static bool IsPersistent(Object target) => target.isAsset;
    }
}
