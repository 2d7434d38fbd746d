using System.Linq;
using System.Text.RegularExpressions;
using UnityEngine;
using Windowsmith;

/// <summary>Checks of look-up by id, floor and ray.</summary>
public class Finding : Check
{
    /// <summary>In metres. A flat window stands a centimetre off its wall.</summary>
    const float Tolerance = 0.03f;

    public static void ByIdAndFloor()
    {
        var model = new Placed(new ModelImport(File).Run());
        int count = model.root.GetComponentsInChildren<WindowsmithBuilding>().Sum(building => building.Windows.Count);
        Expect(count == Truth.Length && count > 0, $"there are {Truth.Length} windows, and not {count}");
        foreach (TrueWindow truth in Truth)
        {
            WindowInfo window = model.Find(truth);
            Expect(window.Building == model.BuildingOf(truth), "a window knows its building");
            Expect(window.Kind == truth.kind && window.Floor == truth.floor, "kind and floor are Blender's");
            Expect(Mathf.Abs(window.Size.x - truth.width) < Tolerance, "the width is Blender's");
            Expect(Mathf.Abs(window.Size.y - truth.height) < Tolerance, "the height is Blender's");
            Vector3 centre = model.InWorld(truth.Centre);
            Expect((window.Centre - centre).magnitude < Tolerance, $"{window.Centre} is {centre}");
            Expect(Vector3.Dot(window.Normal, model.NormalOf(truth)) > 0.999, "it faces outward");

            var onItsFloor = Truth.Where(other => other.building == truth.building && other.floor == truth.floor);
            var found = window.Building.OnFloor(truth.floor).Select(other => other.Id);
            Expect(found.OrderBy(id => id).SequenceEqual(onItsFloor.Select(other => other.id).OrderBy(id => id)),
                $"floor {truth.floor} has Blender's windows");
        }
        Expect(model.BuildingOf(Truth[0]).Find("nobody") == null, "an unknown id gives null");
    }

    public static void EachObjectHasItsComponent()
    {
        var model = new Placed(new ModelImport(File).Run());
        WindowsmithWindow[] components = model.root.GetComponentsInChildren<WindowsmithWindow>();
        Expect(components.Length == Truth.Length, "each window has a component");
        foreach (TrueWindow truth in Truth)
        {
            WindowsmithWindow window = components.Single(component => component.Info == model.Find(truth));
            Expect(window.id == truth.id && window.kind == truth.kind, "id and kind are Blender's");
            Expect(Mathf.Abs(window.size.x - truth.width) + Mathf.Abs(window.size.y - truth.height) < Tolerance,
                "the size is Blender's");
            Expect(Mathf.Abs(window.score - truth.score) < 0.001, "the score is Blender's");
        }
    }

    public static void ByRaysOnTheMeshes() => ExpectHits(new Placed(new ModelImport(File).Run()));

    public static void WithAnotherScaleFactor()
    {
        var import = new ModelImport(File);
        import.settings.globalScale = 10;
        ExpectHits(new Placed(import.Run(), scaleFactor: 10));
    }

    public static void ByRaysOnTheBoxes()
    {
        var model = new Placed(new ModelImport(File) { generateColliders = false }.Run());
        Expect(model.Aim(Truth[0].Centre, Truth[0].Normal).collider == null, "colliders are optional");
        model.root.AddComponent<WindowsmithColliders>().isTrigger = true;
        Game.RunFrame();
        ExpectHits(model);

        var copy = new Placed(model.root, east: 500);
        Game.RunFrame();
        BoxCollider[] boxes = copy.root.GetComponentsInChildren<BoxCollider>();
        Expect(boxes.Length == Truth.Length && boxes.All(box => box.isTrigger), "a copy has one box for each window");
    }

    static void ExpectHits(Placed model)
    {
        foreach (TrueWindow truth in Truth)
        {
            Vector3 aslant = truth.Normal + Vector3.Cross(Vector3.up, truth.Normal) * 0.7f + Vector3.up * 0.3f;
            RaycastHit[] hits =
            {
                model.Aim(truth.PointAt(0.1f, 0.2f), truth.Normal),
                model.Aim(truth.PointAt(0.95f, 0.9f), truth.Normal),
                // In an opening, this one lands on the reveal.
                model.Aim(truth.PointAt(-0.97f, -0.5f), aslant),
            };
            Expect(hits.All(hit => WindowsmithBuilding.WindowHit(hit) == model.Find(truth)), $"rays find {truth.id}");

            RaycastHit above = model.Aim(truth.PointAt(0, 1) + Vector3.up * 0.25f, truth.Normal);
            Expect(WindowsmithBuilding.WindowHit(above) == null, $"the wall above {truth.id} is no window");
        }
    }

    public static void TheOriginKeepsItsPrecision()
    {
        var model = new Placed(new ModelImport(File).Run());
        WindowsmithOrigin origin = model.root.GetComponentsInChildren<WindowsmithOrigin>().First();
        Expect(origin.x == 390000.125 && origin.y == 5819000.25 && origin.z == 34.5, "the origin is the export's");
    }

    public static void ANewerTableIsRefused()
    {
        foreach (FbxFile.Property property in File.nodes.SelectMany(node => node.properties))
            property.text = Regex.Replace(property.text, "\"format\": ?1", "\"format\":2");
        var import = new ModelImport(File);
        import.Run();
        Expect(import.context.messages.Any(text => text.Contains("newer Windowsmith")), "the import says so");
    }

    public static void OtherModelsAreLeftAlone()
    {
        foreach (FbxFile.Node node in File.nodes)
            node.properties = node.properties.Where(property => !property.name.StartsWith("windowsmith")).ToArray();
        GameObject prefab = new ModelImport(File).Run();
        Expect(!prefab.GetComponentsInChildren<MonoBehaviour>().Any(), "no script is added");
    }
}
