// Any bytes must give a report and readable tables, or be refused as bad input.
#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "bad_input.hpp"
#include "recording/event_table.hpp"
#include "recording/recording.hpp"
#include "report/page.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace tenure::tool;
  try {
    const Recording recording = Recording::of("input", {reinterpret_cast<const char*>(data), size});
    for (const auto& [name, events] : recording.event_types()) {
      const EventTable table{events};
      for (std::size_t row = 0; row < std::min<std::size_t>(table.row_count(), 8); ++row) {
        for (std::size_t column = 0; column < table.columns().size(); ++column) {
          (void)table.cell(row, column);
        }
      }
    }
    const Profile profile = read_profile(recording, "input");
    (void)render_page({&profile, 1});
  } catch (const BadInput&) {
  }
  return 0;
}
