// Counts what this thread does while it touches 1,000 new pages.
#include <perfrig/counting/counters.h>
#include <perfrig/events/parser.h>
#include <perfrig/kernel/folder_sysfs.h>
#include <perfrig/support/error.h>

#include <cstdio>

static volatile char pages[1000][4096];

int main(int argc, char** argv) try {
  perfrig::EventCatalogue catalogue(perfrig::live_sysfs());
  perfrig::Counters counters(
      perfrig::parse_events("{page-faults:u,minor-faults:u,major-faults:u}", catalogue),
      {.threads = {0}}, {.strategy = argc > 1 ? argv[1] : "adaptive"});

  counters.enable();
  for (auto& page : pages) page[0] = 1;
  counters.disable();

  const perfrig::Readings& readings = counters.read();
  for (std::size_t event = 0; event < readings.events(); ++event) {
    const char* name = counters.events()[event].name.c_str();
    const auto& reading = readings.at(event, 0);
    if (const auto count = reading ? perfrig::scaled(*reading) : std::nullopt) {
      std::printf("%s: %llu\n", name, static_cast<unsigned long long>(*count));
    } else {
      std::printf("%s: not counted. %s\n", name, counters.status(event).reason.c_str());
    }
  }
} catch (const perfrig::Unavailable& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 77;
}
