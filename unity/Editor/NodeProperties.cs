using System;
using System.Globalization;

namespace Windowsmith
{
    /// <summary>The FBX user properties of one node, by name.</summary>
    class NodeProperties
    {
        readonly string[] names;
        readonly object[] values;

        public NodeProperties(string[] names, object[] values)
        {
            this.names = names;
            this.values = values;
        }

        public bool Has(string name) => Array.IndexOf(names, name) >= 0;

        /// <summary>Returns a property as text, or null if the node lacks it.</summary>
        public string Text(string name) =>
            Has(name) ? Convert.ToString(Value(name), CultureInfo.InvariantCulture) : null;

        /// <summary>Returns a property as a number, or 0 if the node lacks it.</summary>
        public float Number(string name) =>
            Has(name) ? Convert.ToSingle(Value(name), CultureInfo.InvariantCulture) : 0;

        /// <summary>Returns a wall's, floor's, column's or type's number.</summary>
        public int Index(string name) => Has(name) ? (int)Number(name) : WindowInfo.Unknown;

        object Value(string name) => values[Array.IndexOf(names, name)];
    }
}
