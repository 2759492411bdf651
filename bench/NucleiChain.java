import ij.ImagePlus;
import ij.io.Opener;
import ij.measure.Measurements;
import ij.measure.ResultsTable;
import ij.plugin.filter.BackgroundSubtracter;
import ij.plugin.filter.EDM;
import ij.plugin.filter.GaussianBlur;
import ij.plugin.filter.ParticleAnalyzer;
import ij.process.AutoThresholder;
import ij.process.ByteProcessor;
import ij.process.ImageProcessor;

/** The usual Fiji macro, from files to a table. Arguments: TABLE, then the images. Prints its seconds and nuclei. */
public class NucleiChain {
  public static void main(String[] args) throws Exception {
    long start = System.nanoTime();
    ij.Prefs.blackBackground = true;
    ResultsTable table = new ResultsTable();
    int columns = Measurements.AREA | Measurements.PERIMETER | Measurements.SHAPE_DESCRIPTORS | Measurements.CENTROID
        | Measurements.MEAN | Measurements.LABELS;
    for (int next = 1; next < args.length; next++) {
      ImagePlus raw = new Opener().openImage(args[next]);
      ImageProcessor image = raw.getProcessor().duplicate();
      new BackgroundSubtracter().rollingBallBackground(image, 50, false, false, false, true, true);
      new GaussianBlur().blurGaussian(image, 1);
      image.resetMinAndMax();
      image.setAutoThreshold(AutoThresholder.Method.Li, true, ImageProcessor.NO_LUT_UPDATE);
      ByteProcessor mask = image.createMask();
      new EDM().toWatershed(mask);
      mask.setThreshold(255, 255, ImageProcessor.NO_LUT_UPDATE);
      ij.plugin.filter.Analyzer.setRedirectImage(raw);
      new ParticleAnalyzer(ParticleAnalyzer.INCLUDE_HOLES, columns, table, 80, Double.MAX_VALUE)
          .analyze(new ImagePlus(args[next], mask));
    }
    table.saveAs(args[0]);
    System.out.println((System.nanoTime() - start) / 1e9 + " " + table.size());
    System.exit(0);
  }
}
