using System.Runtime.CompilerServices;

// The importer fills in what a game's scripts may only read.
[assembly: InternalsVisibleTo("Windowsmith.Editor")]
