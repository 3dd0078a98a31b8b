package feedback

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"slices"

	"github.com/tidwall/gjson"
)

// maxDepth is twice what Python, which wrote the report, recurses to.
const maxDepth = 2000

// A scanner splits a stream of JSON into values, in constant memory. gjson needs
// a whole document, and encoding/json's tokens take longer than Python's json.load.
//
// Its first error sticks, after which every value is empty.
type scanner struct {
	r   io.Reader
	buf []byte
	pos int
	// passed counts the bytes before buf.
	passed int64
	depth  int
	err    error
	key    []byte

	// While room is above zero, what is read from mark on is appended to kept.
	kept       []byte
	mark, room int
}

func newScanner(r io.Reader) *scanner { return &scanner{r: r, buf: make([]byte, 0, 256<<10)} }

func (s *scanner) fail(err error) {
	if s.err == nil {
		s.err = err
	}
	s.buf, s.pos, s.room = nil, 0, 0
}

func (s *scanner) unexpected(wanted string) {
	if s.err == nil {
		s.fail(fmt.Errorf("it is not JSON: expected %s at byte %d, found %q", wanted, s.passed+int64(s.pos), s.buf[s.pos]))
	}
}

// fill replaces the buffer, all of which has been read.
func (s *scanner) fill() bool {
	if s.err != nil {
		return false
	}
	s.keep()
	s.passed += int64(len(s.buf))
	n, err := io.ReadAtLeast(s.r, s.buf[:cap(s.buf)], 1)
	s.buf, s.pos, s.mark = s.buf[:n], 0, 0
	if err != nil {
		s.fail(err)
	}
	return err == nil
}

func (s *scanner) keep() {
	if n := min(s.pos-s.mark, s.room); n > 0 {
		if len(s.kept)+n > cap(s.kept) {
			// In append's small steps, a large value leaves four times its size as garbage.
			s.kept = slices.Grow(s.kept, min(n+7*len(s.kept), s.room))
		}
		s.kept = append(s.kept, s.buf[s.mark:s.mark+n]...)
		s.room -= n
	}
}

// peek moves to the next byte that is not white space, and returns it.
func (s *scanner) peek() byte {
	if s.pos < len(s.buf) && s.buf[s.pos] > ' ' {
		return s.buf[s.pos]
	}
	return s.skipSpace()
}

func (s *scanner) skipSpace() byte {
	const spaces = 0x2020202020202020 // indentation is half of a report
	for {
		buf, pos := s.buf, s.pos
		for pos < len(buf) {
			if c := buf[pos]; c > ' ' || c != ' ' && c != '\n' && c != '\r' && c != '\t' {
				s.pos = pos
				return c
			}
			for pos++; pos+8 <= len(buf); pos += 8 {
				if other := binary.LittleEndian.Uint64(buf[pos:]) ^ spaces; other != 0 {
					pos += bits.TrailingZeros64(other) / 8
					break
				}
			}
		}
		if s.pos = pos; !s.fill() {
			return 0
		}
	}
}

// object calls member for each key, which is valid until member reads its
// value, as it must. Anything but an object is skipped, as is all if member is nil.
func (s *scanner) object(member func(key []byte)) {
	for more := s.open('{', '}'); more; more = s.next('}') {
		if s.peek() != '"' {
			s.unexpected("a key")
			return
		}
		if member == nil {
			s.skipString()
		} else {
			s.key = s.appendValue(s.key[:0], 64)
		}
		if s.peek() != ':' {
			s.unexpected("a colon")
			return
		}
		s.pos++
		if member == nil {
			s.skip()
		} else {
			member(unquoted(s.key))
		}
	}
}

// array calls element for each value, which it must read. Anything but an array is skipped.
func (s *scanner) array(element func()) {
	for more := s.open('[', ']'); more; more = s.next(']') {
		element()
	}
}

func (s *scanner) open(opener, closer byte) (more bool) {
	if s.peek() != opener {
		s.skip()
		return false
	}
	if s.depth >= maxDepth {
		s.fail(fmt.Errorf("its nesting is %w of %d levels", ErrTooLarge, maxDepth))
		return false
	}
	if s.pos++; s.peek() == closer {
		s.pos++
		return false
	}
	s.depth++
	return true
}

func (s *scanner) next(closer byte) (more bool) {
	switch s.peek() {
	case ',':
		s.pos++
		return true
	case closer:
		s.pos++
		s.depth--
	default:
		s.unexpected("a comma or " + string(closer))
	}
	return false
}

func (s *scanner) skip() {
	switch c := s.peek(); {
	case c == '"':
		s.skipString()
	case c == '{':
		s.object(nil)
	case c == '[':
		s.array(s.skip)
	case inLiteral(c):
		for (s.pos < len(s.buf) || s.fill()) && inLiteral(s.buf[s.pos]) {
			s.pos++
		}
	default:
		s.unexpected("a value")
	}
}

// inLiteral is lenient, since Python also writes NaN and Infinity.
func inLiteral(c byte) bool {
	return c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' || c == '-' || c == '+' || c == '.'
}

func (s *scanner) skipString() {
	s.pos++
	// escaped says that the byte at pos follows an odd number of backslashes.
	for escaped := false; s.pos < len(s.buf) || s.fill(); {
		rest := s.buf[s.pos:]
		end := bytes.IndexByte(rest, '"')
		found := end >= 0
		if !found {
			end = len(rest)
		}
		run := 0
		for run < end && rest[end-1-run] == '\\' {
			run++
		}
		escaped = (run%2 == 1) != (escaped && run == end)
		s.pos += end
		if found {
			if s.pos++; !escaped {
				return
			}
			escaped = false
		}
	}
}

// appendValue reads a value, and appends at most limit bytes of its JSON to dst.
func (s *scanner) appendValue(dst []byte, limit int) []byte {
	if s.peek() == '"' { // nearly always short, and whole in the buffer
		rest := s.buf[s.pos:]
		if end := bytes.IndexByte(rest[1:], '"') + 1; end > 0 && end < limit && rest[end-1] != '\\' {
			s.pos += end + 1
			return append(dst, rest[:end+1]...)
		}
	}
	s.kept, s.mark, s.room = dst, s.pos, limit
	s.skip()
	s.keep()
	dst, s.kept, s.room = s.kept, nil, 0
	return dst
}

// value reads a value, cut to limit bytes: gjson makes the most of the rest.
func (s *scanner) value(limit int) gjson.Result { return gjson.ParseBytes(s.appendValue(nil, limit)) }

// finish reads to the end, so that a checksum is checked, and returns the first error.
func (s *scanner) finish() error {
	if errors.Is(s.err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	s.peek()
	s.unexpected("the end")
	if errors.Is(s.err, io.EOF) {
		return nil
	}
	return s.err
}

// unquoted returns the text of a JSON string that needs no escapes, such as a name.
func unquoted(raw []byte) []byte {
	if len(raw) < 2 || raw[0] != '"' {
		return raw
	}
	return raw[1 : len(raw)-1]
}
