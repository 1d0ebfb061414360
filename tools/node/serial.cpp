// Packets on a serial port, framed by SLIP (RFC 1055).

#include <sys/epoll.h>
#include <termios.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <optional>
#include <system_error>
#include <utility>

#include <fmt/core.h>

#include "io/console.hpp"
#include "io/descriptor.hpp"
#include "io/usage.hpp"
#include "tools/node/transport.hpp"
#include "tools/node/warnings.hpp"

namespace shoal::node {
namespace {

constexpr std::uint8_t frameEnd = 0xC0;
constexpr std::uint8_t frameEscape = 0xDB;
constexpr std::uint8_t escapedEnd = 0xDC;
constexpr std::uint8_t escapedEscape = 0xDD;

constexpr std::size_t maxFrameBytes = 65'535;
/// With the start bit and the stop bit.
constexpr std::uint64_t bitsForEachByte = 10;

speed_t speedOf(std::uint64_t baud) {
  constexpr auto speeds = std::to_array<std::pair<std::uint64_t, speed_t>>({{1200, B1200},
                                                                            {2400, B2400},
                                                                            {4800, B4800},
                                                                            {9600, B9600},
                                                                            {19'200, B19200},
                                                                            {38'400, B38400},
                                                                            {57'600, B57600},
                                                                            {115'200, B115200},
                                                                            {230'400, B230400},
                                                                            {460'800, B460800},
                                                                            {921'600, B921600}});
  std::string known;
  for (const auto& [rate, speed] : speeds) {
    if (rate == baud) return speed;
    known += fmt::format("{}{}", known.empty() ? "" : ", ", rate);
  }
  throw io::UsageError("--baud must be one of " + known);
}

std::string lastSystemFault() { return std::generic_category().message(errno); }

class SerialTransport final : public Transport {
 public:
  SerialTransport(std::string path, std::uint64_t baud)
      : path_(std::move(path)), speed_(speedOf(baud)), bytesEachSecond_(baud / bitsForEachByte) {
    if (events_.isOpen() && open()) return;
    throw Error(fmt::format("cannot open the serial port {}: {}", printable(path_),
                            errno == ENOTTY ? "it is not a terminal device" : lastSystemFault()));
  }

  void send(Bytes packet) override {
    if (packet.size() > maxFrameBytes) {
      throw Error(fmt::format("the message is too large for a serial port: it takes {} bytes, and the limit is {}",
                              packet.size(), maxFrameBytes));
    }
    if (!port_) {
      if (!open()) return;
      io::tell(fmt::format("the serial port {} is back\n", printable(path_)));
    }
    // A longer queue would only bring the neighbours old news.
    if (unsent_.size() > bytesEachSecond_) {
      if (std::exchange(namedBacklog_, true)) return;
      warn(fmt::format("{} cannot keep up, so messages are left out; raise --baud or --period", printable(path_)));
      return;
    }
    // An end comes first too, which parts the packet from any noise on the line.
    unsent_.push_back(frameEnd);
    for (const std::uint8_t byte : packet) {
      if (byte == frameEnd || byte == frameEscape) unsent_.push_back(frameEscape);
      unsent_.push_back(byte == frameEnd ? escapedEnd : byte == frameEscape ? escapedEscape : byte);
    }
    unsent_.push_back(frameEnd);
    flush();
  }

  int descriptor() override { return events_.number(); }

  void receive(const Receiver& receiver) override {
    if (!unsent_.empty()) flush();
    if (!port_) return;
    std::array<std::uint8_t, 4096> bytes{};
    const ssize_t count = ::read(port_->number(), bytes.data(), bytes.size());
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
    if (count <= 0) return lose();
    for (const std::uint8_t byte : Bytes(bytes).first(static_cast<std::size_t>(count))) take(byte, receiver);
  }

 private:
  /// If it fails, `errno` says why.
  bool open() {
    const int number = port_.emplace(path_, O_RDWR | O_NOCTTY | O_NONBLOCK).number();
    termios mode{};
    if (number >= 0 && ::tcgetattr(number, &mode) == 0) {
      ::cfmakeraw(&mode);
      mode.c_cflag = (mode.c_cflag | CLOCAL | CREAD) & ~static_cast<tcflag_t>(CSTOPB | CRTSCTS);
      mode.c_iflag &= ~static_cast<tcflag_t>(IXOFF);
      // What came before the port was opened may be of any age.
      if (::cfsetspeed(&mode, speed_) == 0 && ::tcsetattr(number, TCSANOW, &mode) == 0 &&
          ::tcflush(number, TCIFLUSH) == 0 && watch(number, EPOLL_CTL_ADD)) {
        return true;
      }
    }
    const int cause = errno;
    port_.reset();
    errno = cause;
    return false;
  }

  /// Makes `descriptor` readable when the port is, or when it has room for what is still to be sent.
  bool watch(int port, int operation) const {
    epoll_event wanted{.events = unsent_.empty() ? EPOLLIN : EPOLLIN | EPOLLOUT};
    return ::epoll_ctl(events_.number(), operation, port, &wanted) == 0;
  }

  void flush() {
    if (!port_) return;
    const ssize_t count = ::write(port_->number(), unsent_.data(), unsent_.size());
    if (count < 0 && errno != EAGAIN && errno != EINTR) return lose();
    unsent_.erase(unsent_.begin(), unsent_.begin() + std::max<ssize_t>(count, 0));
    watch(port_->number(), EPOLL_CTL_MOD);
  }

  /// As when a cable is pulled. Each `send` then tries to open the port again.
  void lose() {
    warn(fmt::format("the serial port {} has gone; the node goes on without it", printable(path_)));
    port_.reset();
    unsent_.clear();
    frame_.clear();
  }

  /// A packet that is too long is cut short, and so is counted like any other damaged one.
  void take(std::uint8_t byte, const Receiver& receiver) {
    const bool isEscaped = std::exchange(escapes_, byte == frameEscape);
    if (byte == frameEnd) {
      if (!frame_.empty()) receiver(std::exchange(frame_, {}), uptime());
    } else if (byte != frameEscape && frame_.size() < maxFrameBytes) {
      frame_.push_back(!isEscaped ? byte : byte == escapedEnd ? frameEnd : frameEscape);
    }
  }

  std::string path_;
  speed_t speed_;
  std::uint64_t bytesEachSecond_;
  io::Descriptor events_{::epoll_create1(EPOLL_CLOEXEC)};
  std::optional<io::Descriptor> port_;
  std::vector<std::uint8_t> unsent_;
  std::vector<std::uint8_t> frame_;
  bool escapes_ = false;
  bool namedBacklog_ = false;
};

}  // namespace

std::unique_ptr<Transport> openSerial(const std::string& path, std::uint64_t baud) {
  return std::make_unique<SerialTransport>(path, baud);
}

}  // namespace shoal::node
