#include "parallel/meeting.h"

#include <algorithm>
#include <iterator>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "core/status.h"
#include "unified_api/cancellation.h"
#include "unified_api/error.h"

namespace unified {
namespace {

constinit thread_local const Meeting::Attendance* current_attendance = nullptr;

}  // namespace

Meeting::Attendance::Attendance(Meeting& meeting, int replica)
    : meeting_(meeting), replica_(replica) {
  current_attendance = this;
}

Meeting::Attendance::~Attendance() {
  current_attendance = nullptr;
  meeting_.Leave(replica_);
}

const Meeting::Attendance* Meeting::Attendance::Current() {
  return current_attendance;
}

absl::StatusOr<Array> Meeting::Meet(int replica, const Contribution& own,
                                    int count, Combine combine) {
  const Cancellation stop = CancellationScope::Current();
  const CancellationCallback wake(stop, [this] {
    const std::lock_guard lock(mutex_);
    changed_.notify_all();
  });
  std::unique_lock lock(mutex_);
  Seat& seat = seats_[replica];
  seat.state = State::kWaiting;
  seat.contribution = &own;
  // Also if memory runs out, nobody may then look for the contribution.
  const absl::Cleanup rise = [&] { seat.state = State::kRunning; };
  const std::vector<int> members = WaitingWith(own);
  if (std::ssize(members) < count) {
    FailIfStuck();
  } else if (const absl::Status fault = CheckMembers(members); !fault.ok()) {
    Serve(members, fault);
  } else {
    std::vector<const Contribution*> contributions;
    contributions.reserve(members.size());
    for (const int member : members) {
      seats_[member].state = State::kBeingServed;
      contributions.push_back(seats_[member].contribution);
    }
    lock.unlock();
    const auto result = Try([&] { return OrThrow(combine(contributions)); });
    lock.lock();
    Serve(members, result);
  }
  // One that is being served must stay, since another reads its memory.
  changed_.wait(lock, [&] {
    return seat.state == State::kRunning ||
           (seat.state == State::kWaiting && stop.is_cancelled());
  });
  if (seat.state == State::kWaiting) return stop.status();
  return std::exchange(seat.result, Array());
}

void Meeting::Leave(int replica) {
  const std::lock_guard lock(mutex_);
  seats_[replica].state = State::kEnded;
  // Without memory to say why, those who wait must still be let go.
  const absl::Status failure = Try([&] { FailIfStuck(); });
  if (failure.ok()) return;
  for (Seat& seat : seats_) {
    if (seat.state != State::kWaiting) continue;
    seat.state = State::kRunning;
    seat.result = failure;
  }
  changed_.notify_all();
}

std::vector<int> Meeting::WaitingWith(const Contribution& own) const {
  std::vector<int> members;
  for (int i = 0; i < std::ssize(seats_); ++i) {
    const Seat& seat = seats_[i];
    if (seat.state == State::kWaiting &&
        seat.contribution->group_key == own.group_key &&
        seat.contribution->instance_key == own.instance_key) {
      members.push_back(i);
    }
  }
  return members;
}

absl::Status Meeting::CheckMembers(const std::vector<int>& members) {
  const Contribution& first = *seats_[members[0]].contribution;
  for (const int member : members) {
    const std::string& description = seats_[member].contribution->description;
    if (description != first.description) {
      return Disagreement(Cat("replica ", members[0]), first.description,
                          Cat("replica ", member), description);
    }
  }
  // Otherwise chance would decide who meets whom.
  const std::vector<int>& known =
      groups_.try_emplace(first.group_key, members).first->second;
  if (known == members) return absl::OkStatus();
  return InvalidArgument("group ", first.group_key, " has the replicas ",
                         Join(known), ", so ", Join(members),
                         " need another group key");
}

void Meeting::Serve(const std::vector<int>& members,
                    const absl::StatusOr<Array>& result) {
  for (const int member : members) {
    seats_[member].state = State::kRunning;
    seats_[member].result = result;
  }
  changed_.notify_all();
}

void Meeting::FailIfStuck() {
  const auto count = [&](State state) {
    return std::ranges::count(seats_, state, &Seat::state);
  };
  if (count(State::kWaiting) == 0 ||
      count(State::kWaiting) + count(State::kEnded) < std::ssize(seats_)) {
    return;
  }
  std::vector<int> waiting;
  std::vector<std::string> places;
  for (int i = 0; i < std::ssize(seats_); ++i) {
    if (seats_[i].state == State::kEnded) {
      places.push_back(Cat("replica ", i, " has ended"));
    } else {
      waiting.push_back(i);
      places.push_back(
          Cat("replica ", i, " calls ", seats_[i].contribution->description));
    }
  }
  Serve(waiting, InvalidArgument("the replicas disagree, and would wait for "
                                 "ever: ",
                                 Join(places, "; ")));
}

}  // namespace unified
