#include "formats/checkpoint/slice_files.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <utility>

#include "core/status.h"
#include "formats/file.h"
#include "graph/proto/message.h"
#include "graph/proto/tensor_proto.h"

namespace unified {
namespace {

absl::StatusOr<proto::SavedTensorSlices> MessageAt(const SortedTable& table,
                                                   std::string_view key) {
  UNIFIED_ASSIGN_OR_RETURN(const std::optional<std::string> value,
                           table.Find(key));
  proto::SavedTensorSlices message;
  if (value && message.ParseFromString(*value)) return message;
  return absl::DataLossError(Cat("it is damaged: an entry is ",
                                 value ? "not well-formed" : "missing"));
}

// How many elements the message spells out in the field for `dtype`.
int64_t CountValues(const proto::TensorProto& message, DType dtype) {
  switch (dtype) {
    case kFloat:
      return message.float_val_size();
    case kDouble:
      return message.double_val_size();
    case kHalf:
    case kBFloat16:
      return message.half_val_size();
    case kComplex64:
      return message.scomplex_val_size() / 2;
    case kComplex128:
      return message.dcomplex_val_size() / 2;
    case kInt64:
      return message.int64_val_size();
    case kUInt32:
      return message.uint32_val_size();
    case kUInt64:
      return message.uint64_val_size();
    case kBool:
      return message.bool_val_size();
    case kString:
      return message.string_val_size();
    default:
      return message.int_val_size();
  }
}

class SliceFileReader final : public CheckpointReader {
 public:
  SliceFileReader(std::string_view path, std::vector<SortedTable> tables)
      : CheckpointReader(path), tables_(std::move(tables)) {}

  absl::Status ListTensors() {
    std::map<std::string, Stored> all;
    for (size_t i = 0; i < tables_.size(); ++i) {
      UNIFIED_ASSIGN_OR_RETURN(const auto message, MessageAt(tables_[i], ""));
      UNIFIED_RETURN_IF_ERROR(CheckVersion(message.meta().versions()));
      // Each slice's key repeats the name, and the file has all those keys.
      uint64_t key_bytes = 0;
      for (const proto::SavedSliceMeta& tensor : message.meta().tensor()) {
        key_bytes += tensor.name().size() * tensor.slice_size();
        if (key_bytes / kMostCompression > tables_[i].file_size()) {
          return absl::DataLossError("it lists more slices than it can hold");
        }
        UNIFIED_RETURN_IF_ERROR(
            Annotate(List(tensor, i, all[tensor.name()]),
                     Cat("the tensor ", Quoted(tensor.name()))));
      }
    }
    for (auto& [name, stored] : all) {
      Add(std::move(stored.spec), std::move(stored.parts));
    }
    return absl::OkStatus();
  }

 private:
  struct Stored {
    Spec spec;
    std::vector<Part> parts;
  };

  static absl::Status List(const proto::SavedSliceMeta& tensor, size_t table,
                           Stored& stored) {
    UNIFIED_ASSIGN_OR_RETURN(const Shape shape, StoredShape(tensor.shape()));
    const Spec spec{DTypeFromProto(tensor.type()), shape, tensor.name()};
    if (stored.spec.shape.has_rank() && stored.spec != spec) {
      return InvalidArgument("it is both ", stored.spec.dtype,
                             stored.spec.shape, " and ", spec.dtype,
                             spec.shape);
    }
    stored.spec = spec;
    for (const proto::TensorSliceProto& message : tensor.slice()) {
      UNIFIED_ASSIGN_OR_RETURN(const TensorSlice slice,
                               TensorSlice::FromProto(message, shape));
      stored.parts.push_back({slice.box, slice.Key(spec.name), table});
    }
    return absl::OkStatus();
  }

  absl::Status CheckStored(const Spec& /*tensor*/,
                           absl::Span<const Part> parts) const override {
    std::vector<uint64_t> counts(tables_.size());
    for (const Part& part : parts) {
      counts[part.table] += part.box.num_elements();
      const uint64_t size = tables_[part.table].file_size();
      if (counts[part.table] / kMostCompression > size) {
        return absl::DataLossError(Cat("it is damaged: ", size,
                                       " bytes cannot hold ",
                                       counts[part.table], " elements"));
      }
    }
    return absl::OkStatus();
  }

  absl::Status ReadPart(const Spec& tensor, const Part& part,
                        void* elements) const override {
    UNIFIED_ASSIGN_OR_RETURN(auto message,
                             MessageAt(tables_[part.table], part.key));
    proto::TensorProto& values = *message.mutable_data()->mutable_data();
    const int64_t count = part.box.num_elements();
    if (const int64_t given = CountValues(values, tensor.dtype);
        given != count) {
      return absl::DataLossError(Cat("it is damaged: it has ",
                                     Count(given, "value"), " of ",
                                     tensor.dtype, " for ", part.box));
    }
    values.clear_tensor_content();
    values.set_dtype(DTypeToProto(tensor.dtype));
    values.clear_tensor_shape();
    ShapeToProto({count}, *values.mutable_tensor_shape());
    UNIFIED_ASSIGN_OR_RETURN(Array array, ArrayFromProto(values));
    if (tensor.dtype == kString) {
      std::ranges::move(array.mutable_values<std::string>(),
                        static_cast<std::string*>(elements));
    } else {
      std::memcpy(elements, array.data(), array.byte_size());
    }
    return absl::OkStatus();
  }

  std::vector<SortedTable> tables_;
};

absl::StatusOr<std::string> Serialize(absl::Span<const TensorToSave> tensors) {
  proto::SavedTensorSlices contents;
  contents.mutable_meta()->mutable_versions()->set_producer(kCheckpointVersion);
  std::map<std::string_view, std::pair<Spec, proto::SavedSliceMeta*>> listed;
  SortedEntries entries;
  for (const TensorToSave& tensor : tensors) {
    UNIFIED_RETURN_IF_ERROR(tensor.Check());
    const TensorSlice slice =
        tensor.slice.value_or(TensorSlice::Whole(tensor.value.shape()));
    const Spec whole{tensor.value.dtype(), slice.shape,
                     std::string(tensor.name)};
    auto& [spec, meta] = listed[tensor.name];
    if (meta == nullptr) {
      spec = whole;
      meta = contents.mutable_meta()->add_tensor();
      meta->set_name(whole.name);
      meta->set_type(DTypeToProto(whole.dtype));
      ShapeToProto(whole.shape, *meta->mutable_shape());
    }
    std::string key = slice.Key(tensor.name);
    if (spec != whole || entries.contains(key)) {
      return InvalidArgument("two tensors are named ", Quoted(tensor.name));
    }
    *meta->add_slice() = slice.extents;

    proto::SavedTensorSlices message;
    proto::SavedSlice& data = *message.mutable_data();
    data.set_name(whole.name);
    *data.mutable_slice() = slice.extents;
    ElementsToField(tensor.value, *data.mutable_data());
    UNIFIED_ASSIGN_OR_RETURN(entries[std::move(key)],
                             SerializeMessage(message));
  }
  UNIFIED_ASSIGN_OR_RETURN(entries[""], SerializeMessage(contents));
  return SerializeTable(entries);
}

}  // namespace

absl::StatusOr<bool> IsSliceFile(const SortedTable& table) {
  UNIFIED_ASSIGN_OR_RETURN(const std::optional<std::string> first,
                           table.Find(""));
  // Field 1 is a message here, and a number in the header of a bundle.
  return first && first->starts_with('\x0a');
}

absl::StatusOr<CheckpointReaderPtr> NewSliceFileReader(
    std::string_view path, std::vector<SortedTable> tables) {
  auto reader = std::make_shared<SliceFileReader>(path, std::move(tables));
  UNIFIED_RETURN_IF_ERROR(
      Annotate(reader->ListTensors(), "cannot read " + reader->label()));
  return CheckpointReaderPtr(std::move(reader));
}

absl::Status WriteSliceFile(const std::string& path,
                            absl::Span<const TensorToSave> tensors) {
  return WhileWriting(path, [&]() -> absl::Status {
    UNIFIED_ASSIGN_OR_RETURN(const std::string bytes, Serialize(tensors));
    UNIFIED_ASSIGN_OR_RETURN(TemporaryFile file,
                             TemporaryFile::Beside(path, {bytes}));
    return file.MoveTo(path);
  }());
}

}  // namespace unified
