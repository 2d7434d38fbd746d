using System;
using System.Collections.Generic;
using System.Linq;
using UnityEngine;

// Only JsonUtility assigns the fields, which the compiler cannot see.
#pragma warning disable 649

namespace Windowsmith
{
    /// <summary>The JSON in a building's "windowsmith_windows" property. The fields have its names.</summary>
    [Serializable]
    class WindowTable
    {
        /// <summary>The newest version of the table that this package can read.</summary>
        public const int NewestFormat = 1;

        public int format;
        /// <summary>How many cells the lights texture has in a row. It is 0 if nothing can be lit.</summary>
        public int columns;
        public Row[] windows;

        /// <summary>Returns the windows in Unity's axes and in the units that the model was imported in.</summary>
        public List<WindowInfo> ToWindows(float unitsPerMetre)
        {
            return windows.Select(row => row.ToWindow(unitsPerMetre)).ToList();
        }

        [Serializable]
        public class Row
        {
            public string id;
            public string kind;
            public int wall;
            public int floor;
            public int column;
            public int type;
            public float score;
            public float width;
            public float height;
            public float[] centre;
            public float[] normal;
            public int cell;
            public int stencil;
            public bool lit;
            public float[] colour;

            public WindowInfo ToWindow(float unitsPerMetre) => new WindowInfo
            {
                id = id,
                kind = kind,
                wall = wall,
                floor = floor,
                column = column,
                type = type,
                score = score,
                size = new Vector2(width, height) * unitsPerMetre,
                centre = Mirrored(centre) * unitsPerMetre,
                normal = Mirrored(normal),
                cell = cell,
                stencil = stencil,
                isLit = lit,
                lightColour = new Color(colour[0], colour[1], colour[2]),
            };

            /// <summary>Unity is left-handed. It negates X in an FBX file's meshes, but not in its text.</summary>
            static Vector3 Mirrored(float[] point) => new Vector3(-point[0], point[1], point[2]);
        }
    }
}
