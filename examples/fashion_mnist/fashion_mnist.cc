// Trains a small convolutional network on Fashion-MNIST, with the whole step
// traced as one function, and exports it as a GraphDef. --help lists the flags.
// With --replicas, or under mpirun, each batch is shared out.

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <iostream>
#include <string>
#include <vector>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/flags/usage.h"
#include "absl/status/status.h"
#include "absl/strings/str_format.h"
#include "dataset.h"
#include "model.h"
#include "progress.h"
#include "team.h"
#include "unified_api/checkpoint.h"
#include "unified_api/unified_api.h"

ABSL_FLAG(std::string, data, "/usr/share/datasets/fashion-mnist",
          "The folder with the four gzipped IDX files");
ABSL_FLAG(std::string, output, "fashion_mnist.pb",
          "Where the trained model goes");
ABSL_FLAG(uint16_t, epochs, 4, "How many passes to make over the images");
ABSL_FLAG(uint32_t, images, 0, "How many training images to use; 0 is all");
ABSL_FLAG(uint16_t, threads, 0, "How many threads to use; 0 is one per core");
ABSL_FLAG(uint64_t, seed, 1, "For the initial weights and the order of images");
ABSL_FLAG(std::string, device, "", "Where to train, such as GPU:0");
ABSL_FLAG(uint16_t, replicas, 1, "How many CPU devices share each batch");
ABSL_FLAG(std::string, checkpoint, "",
          "The prefix of a checkpoint to write after each epoch, and to resume "
          "from if it is there");

using namespace unified;

namespace {

using examples::Cnn;
using examples::Dataset;
using examples::kImageSize;

constexpr int64_t kBatchSize = 64;

Spec ImagesSpec() { return {kUInt8, {kAny, kImageSize, kImageSize}, "images"}; }

// Otherwise a GPU would be sent all of it for each batch.
Dataset OnDevice(const Dataset& data) {
  return {Identity(data.images), Identity(data.labels)};
}

// The items of `data` at the positions in batch `index` of `order`. The last
// batch may be smaller.
Dataset Batch(const Dataset& data, const Tensor& order, int64_t index) {
  const int64_t start = index * kBatchSize;
  const int64_t size = std::min(kBatchSize, order.size(0) - start);
  const Tensor picked = SliceBlock(order, {start}, {size});
  return {Gather(data.images, picked), Gather(data.labels, picked)};
}

int64_t CountBatches(const Tensor& order) {
  return (order.size(0) + kBatchSize - 1) / kBatchSize;
}

// Trains on the items of `data` at `positions`.
void Train(const Cnn& net, const Dataset& data, const Tensor& positions,
           int epochs, const examples::Team& team) {
  const int64_t batches = CountBatches(positions);
  const examples::TrainingStep training(net, epochs * batches, team.replicas());
  // The schedule, the loss, its gradients and the updates, for any batch size.
  const Function step =
      Trace("step", training, {ImagesSpec(), {kInt32, {kAny}, "labels"}});

  const std::string checkpoint = absl::GetFlag(FLAGS_checkpoint);
  std::vector<Variable> state = training.adam().state();
  state.push_back(Generator::Default().state());
  if (!checkpoint.empty() && std::filesystem::exists(checkpoint + ".index")) {
    RestoreVariables(checkpoint, net.variables(), state);
  }
  const int64_t done = training.adam().steps().Read().item<int64_t>() / batches;
  if (done > 0) std::cout << "Resuming after epoch " << done << '\n';

  for (int64_t epoch = done + 1; epoch <= epochs; ++epoch) {
    examples::Progress progress(std::cout, isatty(STDOUT_FILENO) == 1,
                                absl::StrFormat("Epoch %d/%d", epoch, epochs),
                                batches);
    const Tensor order = RandomShuffle(positions);
    for (int64_t i = 0; i < batches; ++i) {
      const auto [images, labels] = Batch(data, order, i);
      const Tensor loss = team.Call(step, {images, labels});
      progress.Advance(loss.item<float>());
    }
    if (!checkpoint.empty() && team.is_chief()) {
      SaveVariables(checkpoint, net.variables(), state);
    }
  }
}

int64_t CountCorrect(const Function& classify, const Dataset& data) {
  const Tensor order = Range(Dim(data.labels, 0));
  int64_t correct = 0;
  for (int64_t i = 0; i < CountBatches(order); ++i) {
    const auto [images, labels] = Batch(data, order, i);
    const Tensor hits = ArgMax(classify(images), 1, kInt32) == labels;
    correct += Sum(Cast(hits, kInt64)).item<int64_t>();
  }
  return correct;
}

// Finds a mistyped path before the training rather than after it.
void CheckOutput(const std::filesystem::path& path) {
  if ((path.extension() != ".pb" && path.extension() != ".pbtxt") ||
      access(("." / path).parent_path().c_str(), W_OK) != 0) {
    throw Error(absl::InvalidArgumentError(
        "--output must be a .pb or .pbtxt file in a writable folder, not " +
        path.string()));
  }
}

void Run() {
  const std::string output = absl::GetFlag(FLAGS_output);
  CheckOutput(output);
  const Runtime runtime({.threads = absl::GetFlag(FLAGS_threads),
                         .seed = absl::GetFlag(FLAGS_seed),
                         .device = absl::GetFlag(FLAGS_device),
                         .cpu_devices = absl::GetFlag(FLAGS_replicas)});
  const examples::Team team(runtime.context(), absl::GetFlag(FLAGS_replicas));
  if (!team.is_chief()) std::cout.setstate(std::ios::failbit);  // Keeps quiet.
  const std::string folder = absl::GetFlag(FLAGS_data);
  const Dataset train = OnDevice(examples::ReadDataset(folder, "train"));
  const Dataset test = OnDevice(examples::ReadDataset(folder, "t10k"));
  int64_t count = train.labels.size(0);
  if (const int64_t most = absl::GetFlag(FLAGS_images); most > 0)
    count = std::min(count, most);

  const Cnn net;
  // It refers to the variables, so it follows the training.
  const Function classify = Trace(
      "classify", [&](const Tensor& images) { return Softmax(net(images)); },
      {ImagesSpec()}, {.output_names = {"probabilities"}});

  Train(net, train, Range(count), absl::GetFlag(FLAGS_epochs), team);
  if (!team.is_chief()) return;
  const int64_t correct = CountCorrect(classify, test);
  const int64_t total = test.labels.size(0);
  std::cout << absl::StrFormat("Test accuracy: %.2f%% (%d of %d)\n",
                               100.0 * correct / total, correct, total);

  classify.Save(output);
  std::cout << "Wrote " << output << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  absl::SetProgramUsageMessage("Trains and exports a Fashion-MNIST classifier");
  if (const auto rest = absl::ParseCommandLine(argc, argv); rest.size() > 1) {
    std::cerr << "'" << rest[1] << "' is not a flag; --help lists them\n";
    return 1;
  }
  try {
    Run();
    return 0;
  } catch (const Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
