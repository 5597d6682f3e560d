// Checkpoints of both versions, and their state file. Every tensor is read, in
// whole and in part, and must be saved and read back equal.
//
// The first byte of an input is its Mode.

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/status.h"
#include "formats/array_files.h"
#include "formats/checkpoint/bundle.h"
#include "formats/checkpoint/open.h"
#include "formats/checkpoint/slice_files.h"
#include "formats/file.h"
#include "graph/proto/message.h"
#include "tests/fuzz/checkpoint/tables.h"
#include "tests/fuzz/file_inputs.h"
#include "tests/fuzz/fuzzer.h"
#include "unified_api/checkpoint.h"
#include "unified_api/error.h"

namespace unified::fuzz {
namespace {

enum Mode : char {
  // The bytes of a table, and of any more files.
  kRaw,
  // A shard, and then what TableOfBlocks or TableOfEntries takes.
  kBlocks,
  kEntries,
  kCompletedEntries,
  // Numbers that describe a tensor's slices.
  kSlices,
  // The text of a state file.
  kState,
  kNumModes,
};

// It takes two bytes for each axis.
Box DrawBox(const Shape& shape, std::string& bytes) {
  Box box;
  for (const int64_t size : shape.dims()) {
    box.starts.push_back(size == 0 ? 0 : TakeByte(bytes) % size);
    const int64_t most = size - box.starts.back();
    box.sizes.push_back(most == 0 ? 0 : most - TakeByte(bytes) % most);
  }
  return box;
}

Array PartOf(const Array& whole, const Box& box) {
  Array part = OrThrow(Array::Allocate(whole.dtype(), Shape(box.sizes)));
  if (part.num_elements() > 0)
    CopyBox(box, whole, Box::Whole(whole.shape()), part, box);
  return part;
}

// `choices` decides which parts are read.
void ReadTensors(const CheckpointReader& reader, std::string choices) {
  NamedArrays arrays;
  for (const Spec& tensor : reader.tensors()) {
    if (reader.Find(tensor.name) != &tensor)
      Fail("a listed tensor is not found");
    const Box box = DrawBox(tensor.shape, choices);
    const absl::StatusOr<Array> part = reader.Read(tensor, box);
    const absl::StatusOr<Array> whole =
        reader.Read(tensor, Box::Whole(tensor.shape));
    IsAccepted(part.status());
    if (!IsAccepted(whole.status())) continue;
    if (whole->dtype() != tensor.dtype || whole->shape() != tensor.shape) {
      Fail(Cat("the tensor ", tensor, " is not read as it is listed"));
    }
    if (!part.ok() || !SameBits(*part, PartOf(*whole, box))) {
      Fail(Cat("the part ", box, " of ", tensor, " differs: ", part.status()));
    }
    // Only V1 can have the names that a bundle keeps for itself.
    if (!tensor.name.empty() && tensor.name[0] != '\0')
      arrays.emplace_back(tensor.name, *whole);
  }
  IsAccepted(reader.Require("absent").status());
  if (arrays.empty()) return;
  std::vector<TensorToSave> tensors;
  for (const auto& [name, array] : arrays) tensors.push_back({name, array});
  const bool as_bundle = arrays[0].second.byte_size() % 3 != 0;
  OrThrow(as_bundle ? WriteBundle("v2", tensors)
                    : WriteSliceFile("v1", tensors));
  ExpectSameArrays(LoadArrays(as_bundle ? "v2" : "v1"), arrays, "a checkpoint");
}

void ReadTable(std::string_view table,
               const std::vector<std::string_view>& more) {
  const auto reader = OpenCheckpointInMemory(table, more);
  if (IsAccepted(reader.status())) ReadTensors(**reader, std::string(table));
}

// Each element is its own position, and is read if and only if one slice has
// it.
void CheckSlices(std::string bytes) {
  const unsigned flags = TakeByte(bytes);
  Dims dims(flags % 4);
  for (int64_t& size : dims)
    size = 1 + TakeByte(bytes) % (dims.size() == 3 ? 6 : 70);
  const Shape shape(dims);
  Array whole = OrThrow(Array::Allocate(kInt32, shape));
  std::iota(whole.mutable_values<int32_t>().begin(),
            whole.mutable_values<int32_t>().end(), 0);
  const Box wanted = DrawBox(shape, bytes);

  std::vector<TensorToSave> tensors;
  std::vector<int> holders(whole.num_elements());
  do {
    TensorSlice slice{shape, DrawBox(shape, bytes), {}};
    for (int axis = 0; axis < shape.rank(); ++axis) {
      auto& extent = *slice.extents.add_extent();
      extent.set_start(slice.box.starts[axis]);
      extent.set_length(slice.box.sizes[axis]);
    }
    tensors.push_back({"x", PartOf(whole, slice.box), slice});
    for (const int32_t at : tensors.back().value.values<int32_t>())
      ++holders[at];
  } while (!bytes.empty() && tensors.size() < 24);

  const bool as_bundle = flags >= 128;
  if (!IsAccepted(as_bundle ? WriteBundle("v2", tensors)
                            : WriteSliceFile("v1", tensors)))
    return;
  const auto reader =
      OrThrow(OpenCheckpoint(as_bundle ? "v2" : "v1", FileAccess(AttrMap())));
  const absl::StatusOr<Array> read = reader->Read(reader->tensors()[0], wanted);
  const Array expected = PartOf(whole, wanted);
  const bool is_tiled = std::ranges::all_of(
      expected.values<int32_t>(), [&](int32_t at) { return holders[at] == 1; });
  if (IsAccepted(read.status()) != is_tiled ||
      (is_tiled && !SameBits(*read, expected))) {
    Fail(Cat("the slices are misread at ", wanted, ": ", read.status()));
  }
}

void ReadState(const std::string& text) {
  static const bool has_files = [] {
    const Array value = SampleArrays().front().second;
    OrThrow(WriteBundle("run/a", {{"x", value}}));
    OrThrow(WriteBundle("run/b", {{"x", value}}));
    return WriteSliceFile("run/c-00000-of-00001", {{"x", value}}).ok();
  }();
  if (!has_files) Fail("cannot write the checkpoints for the state file");
  OrThrow(WriteFile("run/checkpoint", text));
  IsAccepted(LoadArrays("run").status());
  IsAccepted(Checkpoint::Open("run/checkpoint").status());
}

std::string Input(Mode mode, const InputPieces& pieces) {
  return static_cast<char>(mode) + JoinPieces(pieces);
}

void AddSeedsOf(const std::string& table, const std::string& shard,
                bool in_all_modes, std::vector<std::string>& seeds) {
  InputPieces pieces = {shard};
  for (const auto& [key, value] :
       OrThrow(OrThrow(SortedTable::Open(ByteSource(table))).ReadAll())) {
    pieces.insert(pieces.end(), {key, value});
  }
  seeds.push_back(Input(kEntries, pieces));
  if (!in_all_modes) return;
  seeds.push_back(Input(kCompletedEntries, pieces));
  seeds.push_back(Input(
      kRaw, shard.empty() ? InputPieces{table} : InputPieces{table, shard}));
  // A small table starts with its only block, which ends with one restart.
  const std::string_view ending("\0\0\0\0\1\0\0\0\0", 9);
  const std::string block = table.substr(0, table.find(ending) + 8);
  seeds.push_back(Input(kBlocks, {shard, '\0' + block}));
  seeds.push_back(
      Input(kBlocks, {shard, static_cast<char>(kCompress) + block}));
}

void AddSeedsOf(const std::vector<TensorToSave>& tensors, bool in_all_modes,
                std::vector<std::string>& seeds) {
  OrThrow(WriteBundle("v2", tensors));
  AddSeedsOf(OrThrow(ReadFile("v2.index")),
             OrThrow(ReadFile(ShardPath("v2", 0, 1))), in_all_modes, seeds);
  OrThrow(WriteSliceFile("v1", tensors));
  AddSeedsOf(OrThrow(ReadFile("v1")), "", in_all_modes, seeds);
}

}  // namespace

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds;
  const NamedArrays samples = SampleArrays();
  std::vector<TensorToSave> all;
  for (const auto& [name, array] : samples) {
    all.push_back({name, array});
    AddSeedsOf({all.back()}, false, seeds);
  }
  AddSeedsOf(all, false, seeds);
  const auto slice = [](const char* text) {
    return OrThrow(TensorSlice::Parse(text));
  };
  const Array& matrix = samples[0].second;
  const Array& strings = samples[1].second;
  AddSeedsOf(
      {{"m", matrix, slice("2 6 -:0,3")}, {"m", matrix, slice("2 6 -:3,3")}},
      true, seeds);
  AddSeedsOf({{"s", strings, slice("8 0,4")}, {"s", strings, slice("8 4,4")}},
             true, seeds);
  for (const char flags : {'\2', '\x82'}) {
    seeds.push_back(
        Input(kSlices, {{flags, 3, 3, 0, 0, 0, 0, 0, 0, 0, 2, 0, 0, 2, 0}}));
  }
  for (const char* name : {"a", "c", "C:\\\\run\\\\b", "[bc]*"}) {
    seeds.push_back(
        Input(kState, {Cat("model_checkpoint_path: \"", name,
                           "\"\nall_model_checkpoint_paths: "
                           "\"a\"\nlast_preserved_timestamp: 1.5\n")}));
  }
  return seeds;
}

void RunInput(std::string_view bytes) {
  UseSmallLimits();
  std::string rest(bytes);
  const auto mode = static_cast<Mode>(TakeByte(rest) % kNumModes);
  if (mode == kSlices) return CheckSlices(rest);
  if (mode == kState) return ReadState(rest);
  const InputPieces pieces = SplitPieces(rest);
  const auto others = absl::MakeConstSpan(pieces).subspan(1);
  if (mode == kRaw) return ReadTable(pieces[0], {others.begin(), others.end()});
  const std::string& shard = pieces[0];
  const std::string table =
      mode == kBlocks
          ? TableOfBlocks(others)
          : TableOfEntries(others, shard, mode == kCompletedEntries);
  // Files that come with a V1 table must be tables too.
  ReadTable(table, std::vector<std::string_view>(shard.empty() ? 0 : 2, shard));
}

}  // namespace unified::fuzz
