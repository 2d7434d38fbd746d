using System;
using System.IO;
using System.Linq;
using UnityEditor;
using UnityEditor.AssetImporters;
using UnityEngine;
using Windowsmith;

/// <summary>What describe_fbx.py prints of a file, in the file's own axes.</summary>
[Serializable]
public class FbxFile
{
    public Node[] nodes;
    public FbxMaterial[] materials;

    [Serializable]
    public class Node
    {
        public string name, parent;
        public float[] translation, rotation, scale, corners, uvs;
        public int[] materials, materialOfTriangle;
        public Property[] properties;
    }

    [Serializable]
    public class Property
    {
        public string name, type, text;
        public double number;
    }

    [Serializable]
    public class FbxMaterial
    {
        public string name, emissionFile, emissionBytes;
        public int emissionWidth;
    }
}

/// <summary>Imports a model as Unity's manual describes it, and calls the package's postprocessors.</summary>
public class ModelImport
{
    public readonly ModelImporter settings = new ModelImporter();
    public readonly AssetImportContext context = new AssetImportContext();
    /// <summary>The Standard shader's name. URP's Lit has "_Smoothness".</summary>
    public string smoothnessName = "_Glossiness";
    public bool generateColliders = true;
    public bool findsTextures = true;
    /// <summary>Whether the user has made the materials files of the project.</summary>
    public bool hasExtractedMaterials;

    readonly FbxFile file;
    Material[] materials;
    AssetPostprocessor[] postprocessors;

    public ModelImport(FbxFile file)
    {
        this.file = file;
    }

    /// <summary>Returns the prefab.</summary>
    public GameObject Run()
    {
        materials = file.materials.Select(ImportMaterial).ToArray();
        postprocessors = Preprocess("Assets/house.fbx", settings);
        FbxFile.Node[] tops = ChildrenOf("");
        // Unity makes a root of its own only for a file with several.
        GameObject root = tops.Length == 1 ? ImportNode(tops[0], null) : new GameObject("house");
        if (tops.Length > 1)
            Array.ForEach(tops, top => ImportNode(top, root.transform));
        Notify("OnPostprocessModel", root);
        return root;
    }

    AssetPostprocessor[] Preprocess(string path, AssetImporter importer)
    {
        AssetPostprocessor[] made = typeof(WindowsmithImporter).Assembly.GetTypes()
            .Where(type => type.IsSubclassOf(typeof(AssetPostprocessor)))
            .Select(type => (AssetPostprocessor)Activator.CreateInstance(type))
            .ToArray();
        foreach (AssetPostprocessor postprocessor in made)
        {
            postprocessor.assetPath = path;
            postprocessor.assetImporter = importer;
            postprocessor.context = context;
            Game.Send(postprocessor, "OnPreprocessAsset");
        }
        return made;
    }

    void Notify(string message, params object[] arguments) =>
        Array.ForEach(postprocessors, postprocessor => Game.Send(postprocessor, message, arguments));

    FbxFile.Node[] ChildrenOf(string parent) => file.nodes.Where(node => node.parent == parent).ToArray();

    Material ImportMaterial(FbxFile.FbxMaterial source)
    {
        var material = new Material { name = source.name, isAsset = hasExtractedMaterials };
        material.numbers[smoothnessName] = 0;
        // Unity looks only in a folder of this name.
        bool isFound = findsTextures && source.emissionFile.StartsWith("Textures/");
        material.textures["_EmissionMap"] = isFound ? ImportTexture(source) : null;
        return material;
    }

    Texture2D ImportTexture(FbxFile.FbxMaterial source)
    {
        var importer = new TextureImporter();
        Preprocess($"Assets/{source.emissionFile}", importer);
        byte[] rgb = Convert.FromBase64String(source.emissionBytes);
        Color[] pixels = Enumerable.Range(0, rgb.Length / 3)
            .Select(index => new Color(rgb[3 * index] / 255f, rgb[3 * index + 1] / 255f, rgb[3 * index + 2] / 255f))
            .ToArray();
        return new Texture2D
        {
            name = Path.GetFileNameWithoutExtension(source.emissionFile),
            width = source.emissionWidth,
            height = pixels.Length / source.emissionWidth,
            pixels = pixels,
            onScreen = pixels.ToArray(),
            isReadable = importer.isReadable,
            isCompressed = importer.textureCompression != TextureImporterCompression.Uncompressed,
            isAsset = true,
        };
    }

    /// <summary>Unity negates X. A node's properties are reported before its children exist.</summary>
    GameObject ImportNode(FbxFile.Node node, Transform parent)
    {
        var made = new GameObject(node.name);
        if (parent != null)
            made.transform.SetParent(parent, false);
        float[] turn = node.rotation;
        made.transform.localPosition = Point(node.translation, 0);
        made.transform.localRotation = new Quaternion(turn[0], -turn[1], -turn[2], turn[3]);
        made.transform.localScale = new Vector3(node.scale[0], node.scale[1], node.scale[2]);
        if (node.corners.Length > 0)
            ImportMesh(node, made);
        if (node.properties.Length > 0)
        {
            string[] names = node.properties.Select(property => property.name).ToArray();
            Notify("OnPostprocessGameObjectWithUserProperties", made, names, node.properties.Select(Value).ToArray());
        }
        Array.ForEach(ChildrenOf(node.name), child => ImportNode(child, made.transform));
        return made;
    }

    void ImportMesh(FbxFile.Node node, GameObject made)
    {
        // Mirroring turns each triangle over, so Unity reverses its corners.
        int[] order = Enumerable.Range(0, node.corners.Length / 3).Select(one => one / 3 * 3 + 2 - one % 3).ToArray();
        var renderer = made.AddComponent<Renderer>();
        renderer.sharedMaterials = node.materials.Select(index => materials[index]).ToArray();
        renderer.mesh = new Mesh
        {
            corners = order.Select(corner => Point(node.corners, 3 * corner)).ToArray(),
            uvs = order.Select(corner => new Vector2(node.uvs[2 * corner], node.uvs[2 * corner + 1])).ToArray(),
            materialOfTriangle = node.materialOfTriangle,
        };
        if (generateColliders)
            made.AddComponent<MeshCollider>();
    }

    Vector3 Point(float[] numbers, int start) =>
        new Vector3(-numbers[start], numbers[start + 1], numbers[start + 2]) * settings.globalScale;

    static object Value(FbxFile.Property property)
    {
        switch (property.type)
        {
            case "STRING": return property.text;
            case "BOOLEAN": return property.number != 0;
            case "INTEGER": return (int)property.number;
            default: return (float)property.number;
        }
    }
}
