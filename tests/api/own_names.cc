// Compiles only while the headers leave common names to a program that says
// `using namespace unified`.

#include "unified_api/unified_api.h"

using namespace unified;  // NOLINT(google-build-using-namespace)

struct Backward {};
struct Config {};
struct Context {};
struct Device {};
struct Forward {};
struct Graph {};
struct Layer {};
struct Mode {};
struct Model {};
struct Node {};
struct Options {};
struct State {};
struct Tape {};

// An ambiguous name is an error only where it is used.
void Use(Backward, Config, Context, Device, Forward, Graph, Layer, Mode, Model,
         Node, Options, State, Tape);
