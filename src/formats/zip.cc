#include "formats/zip.h"

#include <dlfcn.h>
#include <zip.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <limits>
#include <memory>
#include <new>

#include "core/limits.h"
#include "core/memory/memory_charge.h"
#include "core/status.h"
#include "core/system/float_mode.h"
#include "formats/file.h"

// A member of Libzip that points to the function `zip_<name>`.
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared.
#define UNIFIED_ZIP_FUNCTION(name) \
  decltype(&zip_##name) name = Find<decltype(&zip_##name)>("zip_" #name)
// NOLINTEND(bugprone-macro-parentheses)

namespace unified {
namespace {

// 1 January 1980, the earliest date that an archive can hold.
constexpr zip_uint16_t kEarliestDate = (1 << 5) | 1;
constexpr size_t kChunkSize = size_t{1} << 16;

struct Libzip {
  template <typename Function>
  Function Find(const char* name) {
    void* const symbol = library != nullptr ? dlsym(library, name) : nullptr;
    if (symbol == nullptr) is_complete = false;
    return reinterpret_cast<Function>(symbol);
  }

  void* library = dlopen(UNIFIED_API_LIBZIP, RTLD_LAZY | RTLD_LOCAL);
  bool is_complete = true;
  UNIFIED_ZIP_FUNCTION(close);
  UNIFIED_ZIP_FUNCTION(discard);
  UNIFIED_ZIP_FUNCTION(error_fini);
  UNIFIED_ZIP_FUNCTION(error_init);
  UNIFIED_ZIP_FUNCTION(error_strerror);
  UNIFIED_ZIP_FUNCTION(fclose);
  UNIFIED_ZIP_FUNCTION(file_add);
  UNIFIED_ZIP_FUNCTION(file_set_dostime);
  UNIFIED_ZIP_FUNCTION(file_strerror);
  UNIFIED_ZIP_FUNCTION(fopen_index);
  UNIFIED_ZIP_FUNCTION(fread);
  UNIFIED_ZIP_FUNCTION(get_name);
  UNIFIED_ZIP_FUNCTION(get_num_entries);
  UNIFIED_ZIP_FUNCTION(open_from_source);
  UNIFIED_ZIP_FUNCTION(set_file_compression);
  UNIFIED_ZIP_FUNCTION(source_buffer_create);
  UNIFIED_ZIP_FUNCTION(source_free);
  UNIFIED_ZIP_FUNCTION(source_keep);
  UNIFIED_ZIP_FUNCTION(source_open);
  UNIFIED_ZIP_FUNCTION(source_read);
  UNIFIED_ZIP_FUNCTION(stat_index);
  UNIFIED_ZIP_FUNCTION(strerror);
};

const Libzip& Lib() {
  static const Libzip kLibzip;
  return kLibzip;
}

struct Release {
  void operator()(zip_t* archive) const { Lib().discard(archive); }
  void operator()(zip_file_t* file) const { Lib().fclose(file); }
  void operator()(zip_source_t* source) const { Lib().source_free(source); }
};
template <typename T>
using Owned = std::unique_ptr<T, Release>;

// `bytes` must outlive the source.
absl::StatusOr<Owned<zip_source_t>> SourceOf(std::string_view bytes) {
  if (!Lib().is_complete) {
    return FailedPrecondition(
        "zip archives need the library " UNIFIED_API_LIBZIP
        ", which is not installed");
  }
  Owned<zip_source_t> source(Lib().source_buffer_create(
      bytes.data(), bytes.size(), /*freep=*/0, nullptr));
  if (source == nullptr) return TooLargeForMemory();
  return source;
}

absl::StatusOr<Owned<zip_t>> Open(zip_source_t* source, int flags) {
  zip_error_t error;
  Lib().error_init(&error);
  Owned<zip_t> archive(Lib().open_from_source(source, flags, &error));
  const std::string reason = Lib().error_strerror(&error);
  Lib().error_fini(&error);
  if (archive == nullptr) {
    return InvalidArgument("it is truncated or damaged (", reason, ")");
  }
  // The archive has taken the caller's reference.
  Lib().source_keep(source);
  return archive;
}

// Calls `read` until the end, or until there are more than `most` bytes.
// Returns false if `read` fails.
template <typename T, typename Read>
bool ReadChunks(T* from, Read read, std::string& bytes,
                size_t most = std::numeric_limits<size_t>::max() - 1) {
  zip_int64_t size = 0;
  do {
    const size_t filled = bytes.size();
    bytes.resize(filled + std::min(kChunkSize, most + 1 - filled));
    size = read(from, bytes.data() + filled, bytes.size() - filled);
    if (size < 0) return false;
    bytes.resize(filled + size);
  } while (size > 0 && bytes.size() <= most);
  return true;
}

size_t StatedSize(zip_t* archive, zip_uint64_t index) {
  zip_stat_t facts;
  const bool is_known = Lib().stat_index(archive, index, 0, &facts) == 0 &&
                        (facts.valid & ZIP_STAT_SIZE) != 0;
  return is_known ? facts.size : 0;
}

// Goes by the stated sizes, to which ReadMember holds the members. Their data
// may overlap, so only the sum can be compared with the archive's size.
absl::Status CheckUnpackedSize(zip_t* archive, size_t packed) {
  // Deflate packs zeros 1,000 times, and real data seldom 100 times.
  constexpr size_t kMostCompression = 250;
  // By default 32 MiB are unpacked from an archive of any size.
  constexpr size_t kShareOfTensorBytes = 2048;
  constexpr size_t kLeastAllowance = size_t{32} << 20;
  size_t total = 0;
  size_t largest = 0;
  for (zip_int64_t i = 0; i < Lib().get_num_entries(archive, 0); ++i) {
    const size_t size = StatedSize(archive, i);
    total += std::min(size, std::numeric_limits<size_t>::max() / 4 - total);
    largest = std::max(largest, size);
  }
  const auto tensor_bytes =
      static_cast<size_t>(LimitsScope::InForce().tensor_bytes);
  if (total > std::max({packed * kMostCompression, kLeastAllowance,
                        tensor_bytes / kShareOfTensorBytes})) {
    return PastLimit(
        Limit::kTensorBytes,
        Cat("it may be a zip bomb: its ", packed, " bytes unpack to ", total,
            ", which at such a ratio count ", kShareOfTensorBytes, " times"));
  }
  // A member is in memory twice while it becomes an array.
  if (FitsInMemory(total + largest)) return absl::OkStatus();
  return NoMemoryFor("its members", total + largest);
}

absl::StatusOr<ZipMember> ReadMember(zip_t* archive, zip_uint64_t index) {
  const char* const name = Lib().get_name(archive, index, ZIP_FL_ENC_GUESS);
  ZipMember member{.name = name != nullptr ? name : ""};
  const size_t size = StatedSize(archive, index);
  member.bytes.reserve(size + 1);
  const Owned<zip_file_t> file(Lib().fopen_index(archive, index, 0));
  if (file != nullptr &&
      ReadChunks(file.get(), Lib().fread, member.bytes, size)) {
    if (member.bytes.size() <= size) return member;
    return InvalidArgument("its member ", Quoted(member.name),
                           " is longer than the ", Count(size, "byte"),
                           " that it states");
  }
  return InvalidArgument("its member ", Quoted(member.name),
                         " cannot be unpacked (",
                         file != nullptr ? Lib().file_strerror(file.get())
                                         : Lib().strerror(archive),
                         ")");
}

absl::Status AddMember(zip_t* archive, const ZipMember& member) {
  if (member.name.find('\0') != std::string::npos ||
      member.name.size() > ZIP_UINT16_MAX) {
    return InvalidArgument("a name has a null byte, or is over 65535 bytes");
  }
  UNIFIED_ASSIGN_OR_RETURN(const Owned<zip_source_t> source,
                           SourceOf(member.bytes));
  const zip_int64_t index = Lib().file_add(archive, member.name.c_str(),
                                           source.get(), ZIP_FL_ENC_GUESS);
  if (index >= 0) Lib().source_keep(source.get());
  if (index < 0 ||
      Lib().set_file_compression(archive, index, ZIP_CM_STORE, 0) != 0 ||
      Lib().file_set_dostime(archive, index, 0, kEarliestDate, 0) != 0) {
    return InvalidArgument("it cannot take ", Quoted(member.name), " (",
                           Lib().strerror(archive), ")");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<ZipMember>> Unzip(std::string_view archive) try {
  const DefaultFloatMode float_mode;
  UNIFIED_ASSIGN_OR_RETURN(const Owned<zip_source_t> source, SourceOf(archive));
  UNIFIED_ASSIGN_OR_RETURN(const Owned<zip_t> zip,
                           Open(source.get(), ZIP_RDONLY));
  UNIFIED_RETURN_IF_ERROR(CheckUnpackedSize(zip.get(), archive.size()));
  std::vector<ZipMember> members;
  for (zip_int64_t i = 0; i < Lib().get_num_entries(zip.get(), 0); ++i) {
    UNIFIED_ASSIGN_OR_RETURN(ZipMember member, ReadMember(zip.get(), i));
    if (!member.name.ends_with('/')) members.push_back(std::move(member));
  }
  return members;
} catch (const std::bad_alloc&) {
  return TooLargeForMemory();
}

absl::StatusOr<std::string> Zip(absl::Span<const ZipMember> members) try {
  const DefaultFloatMode float_mode;
  // libzip writes nothing for no members; this is the closing record alone.
  if (members.empty()) return "PK\5\6" + std::string(18, '\0');
  UNIFIED_ASSIGN_OR_RETURN(const Owned<zip_source_t> source, SourceOf({}));
  UNIFIED_ASSIGN_OR_RETURN(Owned<zip_t> zip, Open(source.get(), ZIP_TRUNCATE));
  for (const ZipMember& member : members) {
    UNIFIED_RETURN_IF_ERROR(AddMember(zip.get(), member));
  }
  if (Lib().close(zip.get()) != 0) {
    return ResourceExhausted(Lib().strerror(zip.get()));
  }
  static_cast<void>(zip.release());  // Closing has freed it.
  std::string archive;
  if (Lib().source_open(source.get()) != 0 ||
      !ReadChunks(source.get(), Lib().source_read, archive)) {
    return Internal("libzip cannot read back what it wrote");
  }
  return archive;
} catch (const std::bad_alloc&) {
  return TooLargeForMemory();
}

}  // namespace unified
