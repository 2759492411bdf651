import ij.ImagePlus;
import ij.io.Opener;
import ij.measure.Calibration;

/** Prints what ImageJ makes of each file: channels, slices, frames, unit, z, y, x, and the last pixel. */
public class Describe {
  public static void main(String[] paths) {
    for (String path : paths) {
      ImagePlus image = new Opener().openImage(path);
      Calibration size = image.getCalibration();
      image.setSlice(image.getStackSize());
      float last = image.getProcessor().getPixelValue(image.getWidth() - 1, image.getHeight() - 1);
      System.out.println(String.join(" ", "" + image.getNChannels(), "" + image.getNSlices(),
          "" + image.getNFrames(), size.getUnit().replace('\u00b5', 'u'), "" + size.pixelDepth,
          "" + size.pixelHeight, "" + size.pixelWidth, "" + last));
    }
  }
}
