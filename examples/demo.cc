// Runs one model eagerly and traced, compares the bits, and exports the graph.
//
//   demo [FOLDER]

#include <iostream>
#include <string>

#include "models.h"
#include "unified_api/unified_api.h"

using namespace unified;

namespace {

bool Compare(const std::string& mode, const Tensor& result,
             const Tensor& eager) {
  const bool same = SameBits(result.array(), eager.array());
  std::cout << mode << ": " << (same ? "the same" : "DIFFERENT")
            << " bits as eager\n";
  return same;
}

bool Demo(const std::string& folder) {
  const Runtime runtime;
  const examples::Mlp mlp;
  const Tensor pixels = StatelessRandomUniform({2, 784}, {7, 7});

  const Tensor eager = mlp(pixels);
  std::cout << "Run eagerly:\n" << eager << "\n\n";

  const Function traced = Trace("mlp", mlp, {{kFloat, {kAny, 784}, "pixels"}},
                                {.output_names = {"probabilities"}});
  std::cout << "Traced, for any batch size:\n" << traced << "\n\n";

  const std::string model = folder + "/mlp.pb";
  traced.Save(model);
  const bool agree =
      Compare("Traced", traced(pixels), eager) &&
      Compare("Saved and loaded", Function::Load(model)(pixels), eager);

  traced.Save(folder + "/mlp.svg");
  OrThrow(SaveNpy(folder + "/pixels.npy", pixels.array()));
  OrThrow(SaveNpy(folder + "/probabilities.npy", eager.array()));
  std::cout << "\nWrote to " << folder << ":\n"
            << "  mlp.pb                         the GraphDef\n"
            << "  mlp.svg                        a picture of it\n"
            << "  pixels.npy, probabilities.npy  its input and its output\n";
  return agree;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return Demo(argc > 1 ? argv[1] : ".") ? 0 : 1;
  } catch (const Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
