#include <linux/sockios.h>
#include <netinet/in.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <chrono>
#include <system_error>
#include <utility>

#include <fmt/core.h>
#include <asio/io_context.hpp>
#include <asio/ip/multicast.hpp>
#include <asio/ip/udp.hpp>
#include <asio/ip/v6_only.hpp>

#include "tools/node/transport.hpp"
#include "tools/node/warnings.hpp"

namespace shoal::node {
namespace {

using asio::ip::udp;

/// An IPv4 packet has at most 65,535 bytes, of which its header takes 20 and UDP's 8.
constexpr std::size_t maxDatagramBytes = 65'507;
constexpr std::size_t receiveBufferBytes = std::size_t{1} << 16U;
/// The system may grant less. What does not fit is lost, so a flood costs no further memory.
constexpr int socketBufferBytes = 1 << 20;
constexpr int packetsPerTurn = 256;

class UdpTransport final : public Transport {
 public:
  void listen(const Address& address, const std::vector<Address>& peers) {
    const udp::endpoint local = resolve(address).front();
    open(local);
    const bool takesBoth = local.address().is_v6() && local.address().is_unspecified();
    if (takesBoth) socket_.set_option(asio::ip::v6_only(false));
    socket_.bind(local);
    for (const Address& peer : peers) peers_.push_back({peer.toString(), reach(peer, local, takesBoth), {}});
  }

  void join(const Address& address, const std::string& interface) {
    const udp::endpoint group = resolve(address).front();
    if (!group.address().is_multicast()) {
      throw Error(address.toString() + " is not a multicast group", {}, "try one such as 239.255.41.1:4100");
    }
    if (!interface.empty() && group.address().is_v6()) {
      throw Error("--interface is for IPv4", {}, "name the interface in an IPv6 group itself: [ff12::4100%eth0]:4100");
    }
    open(group);
    socket_.set_option(udp::socket::reuse_address(true));
    socket_.bind(group);
    if (group.address().is_v4()) {
      const auto local = interface.empty() ? asio::ip::address_v4::any() : asio::ip::make_address_v4(interface);
      socket_.set_option(asio::ip::multicast::join_group(group.address().to_v4(), local));
      socket_.set_option(asio::ip::multicast::outbound_interface(local));
      hearOnlyWhereJoined(IPPROTO_IP, IP_MULTICAST_ALL);
    } else {
      socket_.set_option(asio::ip::multicast::join_group(group.address()));
      const auto index = static_cast<unsigned>(group.address().to_v6().scope_id());
      socket_.set_option(asio::ip::multicast::outbound_interface(index));
      hearOnlyWhereJoined(IPPROTO_IPV6, IPV6_MULTICAST_ALL);
    }
    peers_.push_back({address.toString(), group, {}});
  }

  void send(Bytes packet) override {
    if (packet.size() > maxDatagramBytes) {
      throw Error(fmt::format("the message is too large for UDP: it takes {} bytes, and a datagram holds at most {}",
                              packet.size(), maxDatagramBytes),
                  {}, "send less, or use --mqtt");
    }
    for (Peer& peer : peers_) {
      std::error_code fault;
      socket_.send_to(asio::buffer(packet.data(), packet.size()), peer.endpoint, 0, fault);
      if (fault && fault != peer.lastFault) warn(fmt::format("cannot send to {}: {}", peer.name, fault.message()));
      peer.lastFault = fault;
    }
  }

  int descriptor() override { return socket_.native_handle(); }

  void receive(const Receiver& receiver) override {
    for (int taken = 0; taken < packetsPerTurn; ++taken) {
      const double askedAt = uptime();
      std::error_code fault;
      const std::size_t size = socket_.receive(asio::buffer(buffer_), 0, fault);
      if (fault == asio::error::would_block) emptyAt_ = askedAt;
      if (fault) break;
      receiver(Bytes(buffer_).first(size), lastArrival());
    }
  }

 private:
  struct Peer {
    std::string name;
    udp::endpoint endpoint;
    std::error_code lastFault;
  };

  /// IPv4 first, so that nodes agree on what a name such as `localhost` means.
  std::vector<udp::endpoint> resolve(const Address& address) {
    std::error_code fault;
    const auto found = udp::resolver(context_).resolve(address.host, std::to_string(address.port),
                                                       udp::resolver::numeric_service, fault);
    if (found.empty()) throw Error(fmt::format("cannot find {}: {}", address.toString(), fault.message()));
    std::vector<udp::endpoint> endpoints(found.begin(), found.end());
    std::ranges::stable_partition(endpoints, [](const udp::endpoint& endpoint) { return endpoint.address().is_v4(); });
    return endpoints;
  }

  udp::endpoint reach(const Address& peer, const udp::endpoint& local, bool takesBoth) {
    for (const udp::endpoint& endpoint : resolve(peer)) {
      if (endpoint.protocol() == local.protocol()) return endpoint;
      if (takesBoth) return {asio::ip::make_address_v6(asio::ip::v4_mapped, endpoint.address().to_v4()), peer.port};
    }
    throw Error(fmt::format("the peer {} has no {} address, as --listen has", peer.toString(),
                            local.address().is_v4() ? "IPv4" : "IPv6"),
                {}, "--listen [::]:PORT reaches both kinds");
  }

  void open(const udp::endpoint& local) {
    socket_.open(local.protocol());
    socket_.non_blocking(true);
    socket_.set_option(udp::socket::receive_buffer_size(socketBufferBytes));
    socket_.set_option(udp::socket::send_buffer_size(socketBufferBytes));
    lastArrival();  // The system stamps packets from the first time that it is asked.
  }

  /// Otherwise the socket hears the group on every interface where any program has joined it.
  void hearOnlyWhereJoined(int level, int option) {
    const int off = 0;
    ::setsockopt(socket_.native_handle(), level, option, &off, sizeof off);
  }

  /// When the packet that was read last reached this machine.
  double lastArrival() {
    using Calendar = std::chrono::system_clock;
    timespec stamp{};
    if (::ioctl(socket_.native_handle(), SIOCGSTAMPNS, &stamp) != 0) return uptime();
    const std::chrono::duration<double> age = Calendar::now().time_since_epoch() - std::chrono::seconds(stamp.tv_sec) -
                                              std::chrono::nanoseconds(stamp.tv_nsec);
    // The stamp is of the calendar clock, which may have been set since.
    const double now = uptime();
    return std::clamp(now - age.count(), emptyAt_, now);
  }

  asio::io_context context_{1};
  udp::socket socket_{context_};
  std::vector<Peer> peers_;
  double emptyAt_ = uptime();  ///< When no packet was waiting.
  std::vector<std::uint8_t> buffer_ = std::vector<std::uint8_t>(receiveBufferBytes);
};

template <typename Prepare>
std::unique_ptr<Transport> prepared(const Address& address, const Prepare& prepare) try {
  auto transport = std::make_unique<UdpTransport>();
  prepare(*transport);
  return transport;
} catch (const std::system_error& fault) {
  throw Error(fmt::format("cannot listen on {}: {}", address.toString(), fault.code().message()));
}

}  // namespace

std::unique_ptr<Transport> openUdp(const Address& listen, const std::vector<Address>& peers) {
  return prepared(listen, [&](UdpTransport& transport) { transport.listen(listen, peers); });
}

std::unique_ptr<Transport> openMulticast(const Address& group, const std::string& interface) {
  return prepared(group, [&](UdpTransport& transport) { transport.join(group, interface); });
}

}  // namespace shoal::node
