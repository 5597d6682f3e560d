#include "parallel/mpi/mpi_processes.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <limits>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "core/stable_hash.h"
#include "core/status.h"
#include "unified_api/cancellation.h"
#include "unified_api/error.h"

namespace unified {
namespace {

constexpr int kNoticeTag = 0;
constexpr std::chrono::microseconds kNap(50);
constexpr std::chrono::milliseconds kLongNap(1);
// A rank that is later than this is not worth a core.
constexpr std::chrono::milliseconds kLongestSpin(2);

absl::Status StatusOfMpi(int code) {
  if (code == MPI_SUCCESS) return absl::OkStatus();
  std::string text(MPI_MAX_ERROR_STRING, '\0');
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  text.resize(length);
  return absl::UnavailableError("MPI failed: " + text);
}

// MPI only moves the elements.
MPI_Datatype BitsOf(DType dtype) {
  const size_t size = ElementSize(dtype);
  if (size == 1) return MPI_UINT8_T;
  if (size == 2) return MPI_UINT16_T;
  return size == 4 ? MPI_UINT32_T : MPI_UINT64_T;
}

template <typename Text>
Text Shortened(std::string_view text) {
  Text shortened = {};
  text.copy(shortened.data(), shortened.size() - 1);
  return shortened;
}

char* BytesOf(Array& array) { return static_cast<char*>(array.mutable_data()); }

// Keeps `object` for good, where a leak checker finds it.
void KeepForEver(std::shared_ptr<void> object) {
  static auto* const kMutex = new std::mutex();
  static auto* const kKept = new std::vector<std::shared_ptr<void>>();
  const std::lock_guard lock(*kMutex);
  kKept->push_back(std::move(object));
}

}  // namespace

absl::StatusOr<std::shared_ptr<MpiProcesses>> MpiProcesses::Create() {
  // Messages on a communicator of our own cannot meet the program's.
  MPI_Comm communicator = MPI_COMM_NULL;
  UNIFIED_RETURN_IF_ERROR(
      StatusOfMpi(MPI_Comm_dup(MPI_COMM_WORLD, &communicator)));
  MPI_Comm_set_errhandler(communicator, MPI_ERRORS_RETURN);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(communicator, &rank);
  MPI_Comm_size(communicator, &size);
  return std::make_shared<MpiProcesses>(communicator, rank, size);
}

MpiProcesses::MpiProcesses(MPI_Comm communicator, int rank, int size)
    : communicator_(communicator), rank_(rank), size_(size) {}

absl::StatusOr<Array> MpiProcesses::Run(const Contribution& own, Fold fold) {
  std::unique_lock turn(turn_, std::defer_lock);
  while (!turn.try_lock()) {
    UNIFIED_RETURN_IF_ERROR(CancellationScope::Check());
    std::this_thread::sleep_for(kNap);
  }
  if (!stopped_.ok()) {
    return absl::AbortedError(
        Cat("this rank's MpiWorld has ended: ", stopped_.message()));
  }
  absl::Status disagreement;
  absl::StatusOr<Array> result = Try([&] {
    OrThrow(CheckOthers());
    in_flight_ = std::make_unique<InFlight>();
    OrThrow(ExchangeHeaders(own));
    disagreement = CheckHeaders(own);
    return disagreement.ok() ? OrThrow(Transfer(own, fold)) : Array();
  });
  if (!result.ok()) return StopTakingPart(result.status());
  in_flight_.reset();
  ++num_finished_;
  if (!disagreement.ok()) return disagreement;
  return result;
}

void MpiProcesses::Close() {
  const std::lock_guard turn(turn_);
  StopTakingPart(absl::AbortedError("its MpiWorld has been destroyed"))
      .IgnoreError();
  while (ReadNotices().ok() && std::ssize(notices_) < size_ - 1) {
    std::this_thread::sleep_for(kLongNap);
  }
  MPI_Waitall(static_cast<int>(notices_sent_.size()), notices_sent_.data(),
              MPI_STATUSES_IGNORE);
  // A new communicator could get this one's number, and with it the messages of
  // a collective that was given up.
  const bool is_idle = std::ranges::all_of(
      notices_, [&](const Notice& notice) { return notice.is_idle != 0; });
  if (in_flight_ != nullptr) {
    KeepForEver(std::move(in_flight_));
  } else if (is_idle) {
    MPI_Comm_free(&communicator_);
  }
}

absl::Status MpiProcesses::ExchangeHeaders(const Contribution& own) {
  std::vector<Header>& headers = in_flight_->headers;
  headers.resize(size_);
  headers[rank_] = {StableHash(own.description), own.value.has_value() ? 1 : 0,
                    Shortened<Text>(own.description)};
  MPI_Request request = MPI_REQUEST_NULL;
  return Wait(MPI_Iallgather(MPI_IN_PLACE, 0, MPI_BYTE, headers.data(),
                             sizeof(Header), MPI_BYTE, communicator_, &request),
              request, /*may_be_long=*/true);
}

absl::Status MpiProcesses::CheckHeaders(const Contribution& own) const {
  const std::vector<Header>& headers = in_flight_->headers;
  for (int rank = 1; rank < size_; ++rank) {
    if (headers[rank].hash == headers[0].hash) continue;
    return Disagreement("rank 0", headers[0].description.data(),
                        Cat("rank ", rank), headers[rank].description.data());
  }
  if (const auto senders = std::ranges::count(headers, 1, &Header::has_value);
      own.kind == Contribution::Kind::kBroadcast && senders != 1) {
    return WrongSenderCount(own, static_cast<int>(senders));
  }
  if (const int64_t most = std::numeric_limits<int>::max() - size_;
      own.shape.num_elements() > most) {
    return InvalidArgument(own.description, " has more than the ", most,
                           " elements that MPI can count");
  }
  return absl::OkStatus();
}

absl::StatusOr<Array> MpiProcesses::Transfer(const Contribution& own,
                                             Fold fold) {
  in_flight_->arrays.push_back(own.value);
  if (own.kind == Contribution::Kind::kBroadcast) return Broadcast(own);
  return own.kind == Contribution::Kind::kGather ? Gather(own.value)
                                                 : Reduce(own.value, fold);
}

// Each rank reduces one stretch of the elements, and then all share theirs.
// That moves as few bytes as MPI_Allreduce does. But it fixes the order of the
// terms, gives all ranks the same bits, and works for 16-bit floats and NaNs.
absl::StatusOr<Array> MpiProcesses::Reduce(const Array& own, Fold fold) {
  InFlight& flight = *in_flight_;
  const DType dtype = own.dtype();
  const auto start_of = [&](int rank) {
    return static_cast<int>(own.num_elements() * rank / size_);
  };
  const int length = start_of(rank_ + 1) - start_of(rank_);
  for (int rank = 0; rank < size_; ++rank) {
    flight.offsets.push_back(start_of(rank));
    flight.counts.push_back(start_of(rank + 1) - start_of(rank));
    flight.own_offsets.push_back(rank * length);
    flight.own_counts.push_back(length);
  }
  UNIFIED_ASSIGN_OR_RETURN(Array result, AllocateInFlight(dtype, own.shape()));
  if (own.num_elements() == 0) return result;
  UNIFIED_ASSIGN_OR_RETURN(Array terms,
                           AllocateInFlight(dtype, {size_, length}));
  MPI_Request request = MPI_REQUEST_NULL;
  UNIFIED_RETURN_IF_ERROR(
      Wait(MPI_Ialltoallv(own.data(), flight.counts.data(),
                          flight.offsets.data(), BitsOf(dtype), BytesOf(terms),
                          flight.own_counts.data(), flight.own_offsets.data(),
                          BitsOf(dtype), communicator_, &request),
           request, /*may_be_long=*/false));

  if (const size_t bytes = length * ElementSize(dtype); bytes > 0) {
    std::vector<Array> parts(size_);
    for (int rank = 0; rank < size_; ++rank) {
      UNIFIED_ASSIGN_OR_RETURN(
          parts[rank],
          Array::Borrow(dtype, {length}, BytesOf(terms) + (rank * bytes), bytes,
                        {}));
    }
    UNIFIED_ASSIGN_OR_RETURN(const Array stretch, fold(parts));
    std::memcpy(BytesOf(result) + (start_of(rank_) * ElementSize(dtype)),
                stretch.data(), bytes);
  }
  UNIFIED_RETURN_IF_ERROR(
      Wait(MPI_Iallgatherv(MPI_IN_PLACE, 0, BitsOf(dtype), BytesOf(result),
                           flight.counts.data(), flight.offsets.data(),
                           BitsOf(dtype), communicator_, &request),
           request, /*may_be_long=*/false));
  return result;
}

absl::StatusOr<Array> MpiProcesses::Gather(const Array& own) {
  Dims sizes = own.shape().dims();
  sizes[0] *= size_;
  UNIFIED_ASSIGN_OR_RETURN(
      Array result, AllocateInFlight(own.dtype(), Shape(std::move(sizes))));
  const int count = static_cast<int>(own.num_elements());
  if (count == 0) return result;
  MPI_Request request = MPI_REQUEST_NULL;
  UNIFIED_RETURN_IF_ERROR(Wait(
      MPI_Iallgather(own.data(), count, BitsOf(own.dtype()), BytesOf(result),
                     count, BitsOf(own.dtype()), communicator_, &request),
      request, /*may_be_long=*/false));
  return result;
}

absl::StatusOr<Array> MpiProcesses::Broadcast(const Contribution& own) {
  const std::vector<Header>& headers = in_flight_->headers;
  const auto root = static_cast<int>(
      std::ranges::find(headers, 1, &Header::has_value) - headers.begin());
  Array result = own.value;
  if (root != rank_) {
    UNIFIED_ASSIGN_OR_RETURN(result, AllocateInFlight(own.dtype, own.shape));
  }
  const int count = static_cast<int>(result.num_elements());
  if (count == 0) return result;
  MPI_Request request = MPI_REQUEST_NULL;
  UNIFIED_RETURN_IF_ERROR(
      Wait(MPI_Ibcast(BytesOf(result), count, BitsOf(own.dtype), root,
                      communicator_, &request),
           request, /*may_be_long=*/false));
  return result;
}

absl::StatusOr<Array> MpiProcesses::AllocateInFlight(DType dtype, Shape shape) {
  UNIFIED_ASSIGN_OR_RETURN(Array array,
                           Array::Allocate(dtype, std::move(shape)));
  in_flight_->arrays.push_back(array);
  return array;
}

absl::Status MpiProcesses::Wait(int began, MPI_Request& request,
                                bool may_be_long) {
  UNIFIED_RETURN_IF_ERROR(StatusOfMpi(began));
  const auto start = std::chrono::steady_clock::now();
  while (true) {
    int is_done = 0;
    UNIFIED_RETURN_IF_ERROR(
        StatusOfMpi(MPI_Test(&request, &is_done, MPI_STATUS_IGNORE)));
    if (is_done != 0) return absl::OkStatus();
    UNIFIED_RETURN_IF_ERROR(CheckOthers());
    UNIFIED_RETURN_IF_ERROR(CancellationScope::Check());
    // Data moves only while MPI is being called, so a transfer takes no naps.
    if (may_be_long &&
        std::chrono::steady_clock::now() - start > kLongestSpin) {
      std::this_thread::sleep_for(kNap);
    } else {
      std::this_thread::yield();
    }
  }
}

absl::Status MpiProcesses::ReadNotices() {
  while (true) {
    int has_come = 0;
    MPI_Status source;
    UNIFIED_RETURN_IF_ERROR(StatusOfMpi(MPI_Iprobe(
        MPI_ANY_SOURCE, kNoticeTag, communicator_, &has_come, &source)));
    if (has_come == 0) return absl::OkStatus();
    Notice notice = {};
    UNIFIED_RETURN_IF_ERROR(StatusOfMpi(
        MPI_Recv(&notice, sizeof notice, MPI_BYTE, source.MPI_SOURCE,
                 kNoticeTag, communicator_, MPI_STATUS_IGNORE)));
    notices_.push_back(notice);
  }
}

absl::Status MpiProcesses::CheckOthers() {
  UNIFIED_RETURN_IF_ERROR(ReadNotices());
  for (const Notice& notice : notices_) {
    if (notice.num_finished <= num_finished_) {
      return absl::AbortedError(notice.reason.data());
    }
  }
  return absl::OkStatus();
}

absl::Status MpiProcesses::StopTakingPart(const absl::Status& reason) {
  if (!stopped_.ok()) return reason;
  stopped_ = reason;
  own_notice_ = {num_finished_, in_flight_ == nullptr ? 1 : 0,
                 Shortened<Text>(Cat("rank ", rank_, " no longer takes part: ",
                                     reason.message()))};
  for (int rank = 0; rank < size_; ++rank) {
    if (rank == rank_) continue;
    MPI_Isend(&own_notice_, sizeof own_notice_, MPI_BYTE, rank, kNoticeTag,
              communicator_, &notices_sent_.emplace_back(MPI_REQUEST_NULL));
  }
  return reason;
}

}  // namespace unified
