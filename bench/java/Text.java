import java.util.Arrays;

/** The twin of tool/bench/text.cpp. */
final class Text {
  static int paragraphLength() {
    boolean isLong = Random.below(512) == 0;
    return 1 + Random.below(isLong ? 4096 << Random.below(10) : 16 << Random.below(8));
  }

  static byte[] resized(byte[] from, int used, int length) {
    byte[] to = new byte[length];
    System.arraycopy(from, 0, to, 0, used);
    return to;
  }

  static byte[] writeParagraph() {
    int length = paragraphLength();
    byte[] buffer = new byte[64];
    for (int used = 0; used < length; ) {
      int word = Math.min(1 + Random.below(64), length - used);
      if (used + word > buffer.length) buffer = resized(buffer, used, 2 * buffer.length);
      Arrays.fill(buffer, used, used + word, (byte) word);
      used += word;
    }
    return resized(buffer, length, length);
  }

  static long writeAndRead(int paragraphs) {
    byte[][] document = new byte[16][];
    for (int i = 0; i < paragraphs; i++) {
      if (i == document.length) document = Arrays.copyOf(document, 2 * i);
      document[i] = writeParagraph();
    }
    long sum = 0;
    for (int i = 0; i < paragraphs; i++) {
      byte[] paragraph = document[i];
      sum += (long) paragraph.length * paragraph[paragraph.length / 2];
    }
    return sum;
  }

  static long run() {
    long sum = 0;
    for (int i = 0; i < 96; i++)
      sum += writeAndRead((i % 16 == 4 ? 150_000 : 8_000) * Yardstick.SCALE);
    return sum;
  }
}
