using System;
using System.Linq;
using UnityEngine;
using Windowsmith;

/// <summary>Checks of SetLit. A window shows the screen's texels where rays meet its glass.</summary>
public class Lighting : Check
{
    /// <summary>Places across and up a window. Some of them miss its bars.</summary>
    static readonly float[] Places = { -0.55f, 0.23f, 0.61f };

    static Color[] Glow(Placed model, TrueWindow window)
    {
        return Places
            .Select(place => model.Aim(window.PointAt(place, place), window.Normal))
            .Select(EmissionAt)
            .ToArray();
    }

    static Color EmissionAt(RaycastHit hit)
    {
        var renderer = hit.collider.GetComponent<Renderer>();
        Material material = renderer.sharedMaterials[renderer.mesh.materialOfTriangle[hit.triangleIndex]];
        var emission = material.GetTexture("_EmissionMap") as Texture2D;
        bool glows = emission != null && material.IsKeywordEnabled("_EMISSION");
        return glows ? emission.Sample(hit.textureCoord) : Color.black;
    }

    static bool LooksLit(Placed model, TrueWindow window) => Glow(model, window).Any(one => one.maxColorComponent > 0);

    static string LitOnScreen(Placed model) => string.Concat(Truth.Select(one => LooksLit(model, one) ? '#' : '.'));

    static string LitByRecord(Placed model) => string.Concat(Truth.Select(one => model.Find(one).IsLit ? '#' : '.'));

    static void ExpectOnScreen(Placed model, string lit) =>
        Expect(LitOnScreen(model) == lit && LitByRecord(model) == lit, $"{LitOnScreen(model)} is {lit}");

    static TrueWindow[] WithLight(Placed model) => Truth.Where(window => model.Find(window).HasLight).ToArray();

    static Texture2D[] LightsIn(GameObject root) => root.GetComponentsInChildren<Renderer>()
        .SelectMany(renderer => renderer.sharedMaterials)
        .Select(material => material.GetTexture("_EmissionMap") as Texture2D)
        .Where(texture => texture != null)
        .Distinct()
        .ToArray();

    /// <summary>Switches a window over, and returns what should then be lit.</summary>
    static string Flip(Placed model, TrueWindow window)
    {
        char[] lit = LitByRecord(model).ToCharArray();
        int index = Array.IndexOf(Truth, window);
        lit[index] = lit[index] == '#' ? '.' : '#';
        model.BuildingOf(window).SetLit(window.id, lit[index] == '#');
        Game.RunFrame();
        return new string(lit);
    }

    public static void SwitchesOnlyThatWindow()
    {
        var model = new Placed(new ModelImport(File).Run());
        string exported = LitByRecord(model);
        Expect(exported.Contains('#') && exported.Contains('.'), "some windows start lit");
        ExpectOnScreen(model, exported);

        TrueWindow dark = WithLight(model).First(window => !model.Find(window).IsLit);
        TrueWindow lit = WithLight(model).Last(window => model.Find(window).IsLit);
        ExpectOnScreen(model, Flip(model, dark));
        ExpectOnScreen(model, Flip(model, lit));

        model.Find(dark).SetLit(true, Color.red);
        Game.RunFrame();
        Color[] glow = Glow(model, dark);
        Expect(glow.Any(one => one.r > 0) && glow.All(one => one.g == 0 && one.b == 0), "a light can be red");
        ExpectError<ArgumentException>(() => model.BuildingOf(dark).SetLit("nobody", true), "no window with the id");
    }

    public static void PaintsTheExportsOwnPicture()
    {
        GameObject prefab = new ModelImport(File).Run();
        Texture2D asset = LightsIn(prefab).Single();
        var model = new Placed(prefab);
        WindowInfo[] lit = Truth.Select(model.Find).Where(window => window.IsLit).ToArray();
        Array.ForEach(Truth, window => model.Find(window).SetLit(false));
        Game.RunFrame();
        ExpectOnScreen(model, new string('.', Truth.Length));
        Expect(asset.pixels.SequenceEqual(asset.onScreen) && asset.uploads == 0, "the asset is as it was");

        Array.ForEach(lit, window => window.SetLit(true));
        Game.RunFrame();
        Game.RunFrame();
        Texture2D copy = LightsIn(model.root).Single();
        Expect(copy.uploads == 2, $"a frame with changes has one upload, and there were {copy.uploads} in two");
        float worst = copy.onScreen.Zip(asset.pixels, Difference).Max();
        Expect(worst < 2 / 255f, $"the lights are the file's again, and not off by {worst}");
    }

    static float Difference(Color a, Color b) =>
        new Color(Mathf.Abs(a.r - b.r), Mathf.Abs(a.g - b.g), Mathf.Abs(a.b - b.b)).maxColorComponent;

    public static void EachInstanceHasItsOwnLights()
    {
        GameObject prefab = new ModelImport(File).Run();
        var first = new Placed(prefab);
        var second = new Placed(prefab, east: 500);
        TrueWindow[] windows = WithLight(first);
        string inFirst = Flip(first, windows[0]);
        string inSecond = Flip(second, windows[1]);
        var copyOfFirst = new Placed(first.root, east: 1000);
        string laterInFirst = Flip(first, windows[2]);
        ExpectOnScreen(first, laterInFirst);
        ExpectOnScreen(second, inSecond);

        Texture2D[] ofFirst = LightsIn(first.root);
        UnityEngine.Object.Destroy(first.root);
        ExpectOnScreen(copyOfFirst, inFirst);
        UnityEngine.Object.Destroy(second.root);
        UnityEngine.Object.Destroy(copyOfFirst.root);
        Expect(ofFirst.All(texture => texture == null || texture.isAsset), "the copies go with their buildings");
    }

    public static void GlassReflects()
    {
        foreach (string name in new[] { "_Glossiness", "_Smoothness" })
        {
            Material[] materials = MaterialsOf(new ModelImport(File) { smoothnessName = name });
            Expect(materials.All(one => one.GetFloat(name) > 0.5 == one.name.StartsWith("glass")), "only glass does");
        }
        Material[] extracted = MaterialsOf(new ModelImport(File) { hasExtractedMaterials = true });
        Expect(extracted.All(material => material.GetFloat("_Glossiness") == 0), "the user's materials stay");
    }

    static Material[] MaterialsOf(ModelImport import) =>
        import.Run().GetComponentsInChildren<Renderer>().SelectMany(renderer => renderer.sharedMaterials).ToArray();

    public static void SaysWhatIsInTheWay()
    {
        var bare = new Placed(new ModelImport(File) { findsTextures = false }.Run());
        WindowInfo window = bare.Find(WithLight(bare)[0]);
        bool wasLit = window.IsLit;
        ExpectError<InvalidOperationException>(() => window.SetLit(!wasLit), "Textures folder");
        Expect(window.IsLit == wasLit, "a refusal changes nothing");

        GameObject prefab = new ModelImport(File).Run();
        LightsIn(prefab).Single().isReadable = false;
        var model = new Placed(prefab);
        ExpectError<InvalidOperationException>(() => Flip(model, WithLight(model)[0]), "reimport it");
        Application.isPlaying = false;
        ExpectError<InvalidOperationException>(() => Flip(model, WithLight(model)[0]), "while the game runs");
    }

    public static void PlainWindowsHaveNoLights()
    {
        var model = new Placed(new ModelImport(File).Run());
        Expect(!model.BuildingOf(Truth[0]).HasLights, "the building says so");
        ExpectError<InvalidOperationException>(() => model.Find(Truth[0]).SetLit(true), "has no lights");
    }
}
