using System;
using UnityEngine;

namespace Windowsmith
{
    /// <summary>A window, a door or a balcony, whether it has an object of its own or is joined.</summary>
    [Serializable]
    public class WindowInfo
    {
        /// <summary>Stands for a wall, floor, column or type that the export does not give.</summary>
        public const int Unknown = -1;
        internal const int NoCell = -1;

        [SerializeField] internal WindowsmithBuilding building;
        [SerializeField] internal string id;
        [SerializeField] internal string kind;
        [SerializeField] internal int wall;
        [SerializeField] internal int floor;
        [SerializeField] internal int column;
        [SerializeField] internal int type;
        [SerializeField] internal float score;

        // Its rectangle on the wall's face, in the building's own coordinates.
        [SerializeField] internal Vector2 size;
        [SerializeField] internal Vector3 centre;
        [SerializeField] internal Vector3 normal;

        // The cell of the lights texture that its glass shows, and the cell that holds its room under white light.
        [SerializeField] internal int cell = NoCell;
        [SerializeField] internal int stencil = NoCell;
        [SerializeField] internal bool isLit;
        [SerializeField] internal Color lightColour;

        public WindowsmithBuilding Building => building;
        public string Id => id;
        /// <summary>"window", "door" or "balcony".</summary>
        public string Kind => kind;
        public int Wall => wall;
        public int Floor => floor;
        public int Column => column;
        /// <summary>Windows of one building that look alike share a type.</summary>
        public int Type => type;
        public float Score => score;
        /// <summary>Width and height, before the building's own scale.</summary>
        public Vector2 Size => size;
        /// <summary>Its middle on the wall's face, in the world.</summary>
        public Vector3 Centre => building.transform.TransformPoint(centre);
        /// <summary>The direction in which it faces, in the world.</summary>
        public Vector3 Normal => building.transform.TransformDirection(normal);
        public bool HasLight => cell != NoCell;
        public bool IsLit => isLit;
        public Color LightColour => lightColour;

        internal bool IsBalcony => kind == "balcony";
        /// <summary>Turns X along the window's level width, Y up its height and Z outward.</summary>
        internal Quaternion Facing => Quaternion.LookRotation(normal, Vector3.up);

        /// <summary>Switches its light on or off. This does nothing to a balcony, which has none.</summary>
        public void SetLit(bool isLit) => SetLit(isLit, lightColour);

        /// <summary>Switches its light, and gives it another colour from now on.</summary>
        public void SetLit(bool isLit, Color colour) => building.Lights.Switch(this, isLit, colour);
    }
}
