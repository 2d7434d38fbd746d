using System.Linq;
using UnityEngine;
using Windowsmith;

/// <summary>Checks of the LODGroup.</summary>
public class Detail : Check
{
    public static void FramedNearbyAndTheWallFromAfar()
    {
        GameObject prefab = new ModelImport(File).Run();
        foreach (WindowsmithBuilding building in prefab.GetComponentsInChildren<WindowsmithBuilding>())
        {
            LOD[] levels = building.GetComponent<LODGroup>().GetLODs();
            Renderer[] near = levels[0].renderers;
            Renderer[] far = levels[1].renderers;
            Renderer[] all = building.GetComponentsInChildren<Renderer>();
            Expect(near.Length + far.Length == all.Length && !all.Except(near).Except(far).Any(),
                "each renderer is in one level");
            Expect(far.Any() && far.All(part => part.name.Contains("_far")), "the far level has the original wall");
            Expect(Triangles(far) * 5 < Triangles(near), "the far level is much cheaper");

            float threshold = levels[0].screenRelativeTransitionHeight;
            Expect(threshold > 0.1 && threshold < 0.4, $"a house changes at a quarter of the screen, not {threshold}");
            Expect(levels[1].screenRelativeTransitionHeight == 0, "it is never culled");
        }
    }

    static int Triangles(Renderer[] parts) => parts.Sum(part => part.mesh.materialOfTriangle.Length);

    public static void NoGroupWithoutAFarWall() =>
        Expect(!new ModelImport(File).Run().GetComponentsInChildren<LODGroup>().Any(), "there is no LODGroup");
}
