// The few lines that the library writes of its own accord.

#ifndef UNIFIED_API_SRC_CORE_SYSTEM_LOG_H_
#define UNIFIED_API_SRC_CORE_SYSTEM_LOG_H_

#include <string>

namespace unified {

// Gives `text` to each listener. Returns false if there is none.
bool TellLogListeners(const std::string& text);

// Ends the line, and gives it to the listeners, or else to the standard error.
void Log(const std::string& line);

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_SYSTEM_LOG_H_
