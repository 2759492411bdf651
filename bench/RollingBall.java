import ij.plugin.filter.BackgroundSubtracter;
import ij.process.ImageProcessor;
import ij.ImagePlus;
import ij.io.FileSaver;
import ij.io.Opener;

/** Runs ImageJ's Subtract Background. Arguments: REPEATS, then INPUT OUTPUT RADIUS LIGHT for each image. */
public class RollingBall {
  public static void main(String[] args) {
    for (int next = 1; next < args.length; next += 4) {
      ImagePlus image = new Opener().openImage(args[next]);
      ImageProcessor result = null;
      long fastest = Long.MAX_VALUE;
      for (int repeat = 0; repeat < Integer.parseInt(args[0]); repeat++) {
        result = image.getProcessor().duplicate();
        long start = System.nanoTime();
        new BackgroundSubtracter()
            .rollingBallBackground(
                result, Double.parseDouble(args[next + 2]), false, Boolean.parseBoolean(args[next + 3]), false, true, true);
        fastest = Math.min(fastest, System.nanoTime() - start);
      }
      new FileSaver(new ImagePlus("", result)).saveAsTiff(args[next + 1]);
      System.out.println(fastest / 1e9);
    }
  }
}
