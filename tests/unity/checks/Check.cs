using System;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Threading;
using UnityEngine;
using Windowsmith;

/// <summary>A window as Blender had it before the export, with its place already in Unity's axes.</summary>
[Serializable]
public class TrueWindow
{
    public string building, id, kind;
    public int floor;
    public float width, height, score;
    public float[] centre, normal;

    public Vector3 Centre => new Vector3(centre[0], centre[1], centre[2]);
    public Vector3 Normal => new Vector3(normal[0], normal[1], normal[2]);

    /// <summary>Returns a point of it, where -1 and 1 are its edges.</summary>
    public Vector3 PointAt(float across, float up) =>
        Centre + Vector3.Cross(Vector3.up, Normal) * (across * width / 2) + Vector3.up * (up * height / 2);
}

/// <summary>The base of the checks. `Checks.exe FOLDER Class.Method` runs one on the export in that folder.</summary>
public abstract class Check
{
    protected static FbxFile File { get; private set; }
    protected static TrueWindow[] Truth { get; private set; }

    static void Main(string[] arguments)
    {
        // A decimal comma shows up any number that is parsed by the computer's own rules.
        Thread.CurrentThread.CurrentCulture = new CultureInfo("de-DE");
        File = Read<FbxFile>(arguments[0], "fbx.json");
        Truth = Read<TrueWindow[]>(arguments[0], "truth.json");
        Application.isPlaying = true;
        string[] name = arguments[1].Split('.');
        Type.GetType(name[0]).GetMethod(name[1]).Invoke(null, null);
    }

    static T Read<T>(string folder, string name) =>
        JsonUtility.FromJson<T>(System.IO.File.ReadAllText(Path.Combine(folder, name)));

    protected static void Expect(bool isSo, string what)
    {
        if (!isSo)
            throw new Exception($"Expected that {what}.");
    }

    protected static void ExpectError<T>(Action action, string words) where T : Exception
    {
        try
        {
            action();
        }
        catch (T error) when (error.Message.Contains(words))
        {
            return;
        }
        Expect(false, $"an error says \"{words}\"");
    }

    /// <summary>A prefab in the scene, under an object that moves, turns and enlarges it.</summary>
    protected class Placed
    {
        public readonly GameObject root;
        readonly Transform holder = new GameObject("holder").transform;
        readonly float scaleFactor;

        public Placed(GameObject prefab, float east = 0, float scaleFactor = 1)
        {
            this.scaleFactor = scaleFactor;
            holder.localPosition = new Vector3(30 + east, 2, -11);
            holder.localRotation = Quaternion.LookRotation(new Vector3(1, 0, 2), Vector3.up);
            holder.localScale = Vector3.one * 1.5f;
            root = UnityEngine.Object.Instantiate(prefab);
            root.transform.SetParent(holder, false);
        }

        public Vector3 InWorld(Vector3 point) => holder.TransformPoint(point * scaleFactor);
        public Vector3 NormalOf(TrueWindow window) => holder.TransformDirection(window.Normal);

        public WindowsmithBuilding BuildingOf(TrueWindow window) => root
            .GetComponentsInChildren<WindowsmithBuilding>()
            .Single(building => building.name.Replace("(Clone)", "") == window.building);

        public WindowInfo Find(TrueWindow window) => BuildingOf(window).Find(window.id);

        /// <summary>Casts a ray at a point of the model, from two metres away in that direction.</summary>
        public RaycastHit Aim(Vector3 point, Vector3 from)
        {
            RaycastHit hit;
            Vector3 origin = InWorld(point + from.normalized * 2);
            Physics.Raycast(origin, InWorld(point) - origin, out hit);
            return hit;
        }
    }
}
