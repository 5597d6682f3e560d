#include "unified_api/file_access.h"

#include "c_api/status.h"
#include "unified_api/c_file_access.h"

struct TFU_FileAccessGrant {
  unified::FileAccessGrant grant;
};

namespace unified::c_api {
extern "C" {

TFU_FileAccessGrant* TFU_NewFileAccessGrant(const char* path, bool may_write,
                                            TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TFU_FileAccessGrant*> {
    UNIFIED_REQUIRE_NON_NULL(path);
    return new TFU_FileAccessGrant{
        FileAccessGrant(path, may_write ? FileAccessGrant::kReadWrite
                                        : FileAccessGrant::kRead)};
  });
}

void TFU_DeleteFileAccessGrant(TFU_FileAccessGrant* grant) { delete grant; }

}  // extern "C"
}  // namespace unified::c_api
