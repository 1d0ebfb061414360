"""Nodes on serial ports."""
import random
import zlib

import harness
from tools.node.nodes import NodeTest
from tools.node.serial_lines import END, Line, Radio, framed

HOPS = 'share(infinity) { d => mux(sense("source")) { 0 } { minHoodPlus(d + 1) } }\n'


class SerialTest(NodeTest):
    def line(self) -> Line:
        line = Line()
        self.addCleanup(line.close)
        return line

    def packet_from(self, line: Line) -> bytes:
        packets: list[bytes] = []

        def has_come() -> bool:
            packets.extend(line.packets())
            return bool(packets)
        self.until(has_come)
        return packets[-1]

    def test_an_image_talks_to_the_source(self) -> None:
        self.write("program.agg", HOPS)
        self.shoal("compile", "program.agg", "--sensor", "source=false", "-o", "program.shoal")
        radio = Radio({0: [1], 1: [0, 2], 2: [1]})
        self.addCleanup(radio.close)
        nodes = {number: self.node(number, "--serial", radio.lines[number].path, "--sensor", f"source={source}",
                                   program=program)
                 for number, source, program in [(0, "true", "program.agg"), (1, "false", "program.shoal"),
                                                 (2, "false", "program.agg")]}
        self.until_results(nodes, {0: 0, 1: 1, 2: 2})

    def test_every_byte_gets_through_noise_and_in_pieces(self) -> None:
        # The first num has the bytes C0 and DB, which a frame escapes.
        self.write("program.agg", "sumHoodPlus(nbr((-28000.1, 0.0000000001, 1 / 3, 3, 4.5e-5, -7, 5, 7.7)))")
        near, far = self.line(), self.line()
        self.node(0, "--serial", near.path)
        receiver = self.node(1, "--serial", far.path, "--baud", 9600, "--retain", 1000)
        packet = self.packet_from(near)
        self.assertEqual(zlib.crc32(packet[:-4]).to_bytes(4, "little"), packet[-4:])
        self.assertIn(b"\xdb\xc0", packet)
        self.more_rounds(receiver)
        frame = framed(packet)
        for piece in [random.Random(1).randbytes(500).replace(END, b"") + b"\xdb", frame[:9], frame[9:]]:
            far.write(piece)
            self.more_rounds(receiver)
        self.until(lambda: receiver.latest() == [-28000.1, 1e-10, 1 / 3, 3, 4.5e-5, -7, 5, 7.7])
        self.assertEqual(receiver.dropped("corrupt"), 1)

    def test_a_port_that_goes_and_comes_back(self) -> None:
        self.write("program.agg", "sumHood(nbr(1))")
        first, second = self.line(), self.line()
        port = self.folder / "port"
        port.symlink_to(first.path)
        node = self.node(0, "--serial", port)
        self.packet_from(first)
        port.unlink()
        first.close()
        self.until_says(node, "has gone")
        self.more_rounds(node)
        port.symlink_to(second.path)
        self.packet_from(second)
        self.until_says(node, "is back")

    def test_a_port_that_takes_nothing_does_not_stop_the_rounds(self) -> None:
        self.write("program.agg", "size(maxHood(nbr(range(0, 5000))))")
        line = self.line()
        node = self.node(0, "--serial", line.path)
        self.until_says(node, "cannot keep up")
        self.more_rounds(node)
        self.assertGreater(len(self.packet_from(line)), 5000)

    def test_wrong_ports_are_refused(self) -> None:
        self.write("program.agg", "1")
        self.write("file", "")
        lines: list[tuple[list[str], int]] = [
            (["--serial", "absent"], 1), (["--serial", "file"], 1), (["--serial", "file", "--baud", "1234"], 2),
            (["--listen", self.address(), "--baud", "9600"], 2)]
        said = [self.shoal("node", "program.agg", "--id", 0, *flags, status=status).stderr
                for flags, status in lines]
        self.assert_snapshot("serial", "".join(said))


if __name__ == "__main__":
    harness.main()
