// Keeps the teams' workers on seats of their own, and out of the callers' way.

#include "runtime/cpu/Seating.h"

namespace stagecut::runtime::cpu {

/// Failure costs only speed, and happens when the process loses those CPUs.
static void bind(pthread_t thread, const cpu_set_t &cpus) {
  pthread_setaffinity_np(thread, sizeof(cpus), &cpus);
}

Seating::Seating(const Layout &layout) : teamSize(layout.threads) {
  for (const std::vector<CpuList> &teamSeats : layout.seats) {
    int team = static_cast<int>(shares.size());
    Share &share = shares.emplace_back();
    share.firstSeat = seats.size();
    for (const CpuList &cpus : teamSeats) {
      Seat &seat = seats.emplace_back();
      seat.team = team;
      for (size_t cpu : cpus) {
        CPU_SET(cpu, &seat.cpus);
        CPU_SET(cpu, &share.cpus);
        if (cpu >= seatOfCpu.size())
          seatOfCpu.resize(cpu + 1);
        seatOfCpu[cpu] = &seat;
      }
    }
    share.vacant = &seats[share.firstSeat];
  }
}

void Seating::take(Seat &seat, pthread_t worker) {
  bind(worker, seat.cpus);
  seat.worker = worker;
  seat.taken = true;
}

void Seating::seatWorker(int team, int thread, pthread_t worker) {
  if (!isOversubscribed())
    take(seats[shares[team].firstSeat + thread], worker);
}

void Seating::confineToShare(int team) const {
  if (!isOversubscribed())
    bind(pthread_self(), shares[team].cpus);
}

void Seating::setRunning(int team, bool running) {
  if (!isOversubscribed())
    shares[team].running.store(running, std::memory_order_relaxed);
}

void Seating::makeRoom(int team) {
  auto cpu = static_cast<size_t>(sched_getcpu());
  Seat *seat = cpu < seatOfCpu.size() ? seatOfCpu[cpu] : nullptr;
  if (!seat || !seat->taken.load(std::memory_order_relaxed))
    return;
  // Another team that is at work has its own thread 0 in its vacant seat. Ours
  // is then idle, and the kernel will move this thread there.
  Share &share = shares[seat->team];
  if (seat->team != team && share.running.load(std::memory_order_relaxed))
    return;

  std::lock_guard lock(mutex);
  if (!seat->taken)
    return;
  take(*share.vacant, seat->worker);
  seat->taken = false;
  share.vacant = seat;
}

} // namespace stagecut::runtime::cpu
