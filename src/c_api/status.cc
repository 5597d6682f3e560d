#include "c_api/status.h"

#include <cerrno>
#include <cstdint>
#include <new>
#include <string>
#include <string_view>
#include <system_error>

#include "core/status.h"

namespace unified::c_api {
namespace {

// If there is no memory for the message, the code still gets through.
void Assign(TF_Status* out, TF_Code code, std::string_view message) noexcept {
  if (out == nullptr) return;
  out->code = code;
  try {
    out->message = code == TF_OK ? std::string_view() : message;
  } catch (const std::bad_alloc&) {
    out->message.clear();
  }
  out->payloads.clear();
}

std::string_view OrEmpty(const char* text) {
  return text == nullptr ? "" : text;
}

}  // namespace

void SetStatus(TF_Status* out, const absl::Status& status) noexcept {
  Assign(out, static_cast<TF_Code>(status.code()),
         {status.message().data(), status.message().size()});
}

absl::Status NullArgument(const char* names, int position) {
  std::string_view rest = names;
  for (int i = 0; i < position; ++i) rest.remove_prefix(rest.find(", ") + 2);
  return InvalidArgument("the argument ",
                         Quoted(rest.substr(0, rest.find(','))), " is null");
}

absl::Status BadArrayArgument(const char* name, int64_t count) {
  if (count < 0) {
    return InvalidArgument("the length of ", Quoted(name), " is ", count);
  }
  return InvalidArgument("the argument ", Quoted(name),
                         " is null, but its length is ", count);
}

extern "C" {

TF_Status* TF_NewStatus() { return NewOrNull<TF_Status>(); }

void TF_DeleteStatus(TF_Status* status) { delete status; }

void TF_SetStatus(TF_Status* status, TF_Code code, const char* message) {
  Assign(status, code, OrEmpty(message));
}

void TF_SetStatusFromIOError(TF_Status* status, int error_code,
                             const char* context) {
  Guard(status, [&] {
    return absl::Status(absl::ErrnoToStatusCode(error_code),
                        Cat(OrEmpty(context), "; ",
                            std::generic_category().message(error_code)));
  });
}

TF_Code TF_GetCode(const TF_Status* status) {
  return status == nullptr ? TF_INVALID_ARGUMENT : status->code;
}

const char* TF_Message(const TF_Status* status) {
  return status == nullptr ? "the status is null" : status->message.c_str();
}

void TF_SetPayload(TF_Status* status, const char* key, const char* value) {
  Guard(nullptr, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(status, key, value);
    if (status->code != TF_OK) status->payloads[key] = value;
    return absl::OkStatus();
  });
}

void TF_ForEachPayload(const TF_Status* status, TF_PayloadVisitor visitor,
                       void* capture) {
  if (status == nullptr || visitor == nullptr) return;
  for (const auto& [key, value] : status->payloads) {
    visitor(key.c_str(), value.c_str(), capture);
  }
}

}  // extern "C"
}  // namespace unified::c_api
