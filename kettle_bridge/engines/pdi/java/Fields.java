package kettlebridge;

import java.util.List;
import org.pentaho.di.core.exception.KettleException;
import org.pentaho.di.core.row.RowMeta;
import org.pentaho.di.core.row.RowMetaInterface;
import org.pentaho.di.core.row.ValueMetaInterface;
import org.pentaho.di.core.row.value.ValueMetaBase;
import org.pentaho.di.core.row.value.ValueMetaFactory;
import org.pentaho.di.core.util.EnvUtil;
import org.pentaho.di.trans.TransHopMeta;
import org.pentaho.di.trans.TransMeta;
import org.pentaho.di.trans.steps.groupby.GroupByMeta;
import org.pentaho.di.trans.steps.validator.Validation;
import org.pentaho.di.trans.steps.validator.ValidatorMeta;

/** PDI's row metadata to and from a batch with one row of text per field, as metadata.py reads and writes it. */
public class Fields {
  public static String encode(RowMetaInterface fields) {
    Batch table = Fields.textBatch(10);
    for (int i = 0; i < fields.size(); i++) {
      ValueMetaInterface field = fields.getValueMeta(i);
      table.add(new Object[] {
        field.getName(), field.getTypeDesc(), "" + field.getLength(), "" + field.getPrecision(),
        field.getConversionMask(), field.getDecimalSymbol(), field.getGroupingSymbol(), field.getCurrencySymbol(),
        ValueMetaBase.getTrimTypeCode(field.getTrimType()), field.getOrigin()
      });
    }
    return table.encode();
  }

  /** The fields of the table. One that the step declares keeps all that PDI knows of it. */
  public static RowMetaInterface decode(byte[] bytes, RowMetaInterface declared, String step) throws KettleException {
    Object[][] table = Batch.decode(bytes, 0);
    RowMetaInterface fields = new RowMeta();
    for (int i = 0; i < table.length; i++) {
      int type = ValueMetaFactory.getIdForValueMeta((String) table[i][1]);
      ValueMetaInterface field = declared.searchValueMeta((String) table[i][0]);
      if (field != null && field.getType() == type) {
        field = copy(field);
        field.setName((String) table[i][0]);
        field.setStorageType(ValueMetaInterface.STORAGE_TYPE_NORMAL);
        field.setStorageMetadata(null);
      } else {
        field = create(table[i], type);
      }
      field.setOrigin(step);
      fields.addValueMeta(field);
    }
    return fields;
  }

  /** Some builds of PDI have a second clone() that declares a checked exception, and Janino may pick that one. */
  public static RowMetaInterface copy(RowMetaInterface fields) {
    try {
      return (RowMetaInterface) fields.clone();
    } catch (Exception impossible) {
      throw new IllegalStateException(impossible);
    }
  }

  private static ValueMetaInterface copy(ValueMetaInterface field) {
    try {
      return (ValueMetaInterface) field.clone();
    } catch (Exception impossible) {
      throw new IllegalStateException(impossible);
    }
  }

  /** Changes steps that misreport their fields so that they report what they write. They must not run afterwards. */
  public static void correctReports(TransMeta meta) {
    for (int s = 0; s < meta.nrSteps(); s++) {
      Object step = meta.getStep(s).getStepMetaInterface();
      if (step instanceof ValidatorMeta) {
        // Its error hop is reported with the fields of the steps that only supply allowed values.
        List rules = ((ValidatorMeta) step).getValidations();
        for (int i = 0; i < rules.size(); i++) {
          Validation rule = (Validation) rules.get(i);
          boolean supplied = rule.isSourcingValues() && rule.getSourcingStep() != null;
          TransHopMeta hop = supplied ? meta.findTransHop(rule.getSourcingStep(), meta.getStep(s)) : null;
          if (hop != null) {
            hop.setEnabled(false);
            meta.clearCaches();
          }
        }
      }
      if (step instanceof GroupByMeta && !((GroupByMeta) step).passAllRows()) {
        // An average of text is reported as text, but written as a Number, as a sum is.
        int[] kinds = ((GroupByMeta) step).getAggregateType();
        for (int i = 0; i < kinds.length; i++) {
          if (kinds[i] == GroupByMeta.TYPE_GROUP_AVERAGE || kinds[i] == GroupByMeta.TYPE_GROUP_CUMULATIVE_SUM
              || kinds[i] == GroupByMeta.TYPE_GROUP_CUMULATIVE_AVERAGE) {
            kinds[i] = GroupByMeta.TYPE_GROUP_SUM;
          }
        }
      }
    }
  }

  public static Batch textBatch(int columns) {
    int[] types = new int[columns];
    java.util.Arrays.fill(types, Batch.STRING);
    return new Batch(types);
  }

  private static ValueMetaInterface create(Object[] row, int type) throws KettleException {
    ValueMetaInterface field = ValueMetaFactory.createValueMeta((String) row[0], type);
    if (row[3] == null) {
      return field;
    }
    field.setConversionMask((String) row[2]);
    field.setLength(Integer.parseInt((String) row[3]), Integer.parseInt((String) row[4]));
    field.setDecimalSymbol((String) row[5]);
    field.setGroupingSymbol((String) row[6]);
    field.setCurrencySymbol((String) row[7]);
    field.setTrimType(ValueMetaBase.getTrimTypeByCode((String) row[8]));
    field.setStringEncoding((String) row[9]);
    if (row[10] != null) {
      field.setDateFormatLocale(EnvUtil.createLocale((String) row[10]));
    }
    if (row[11] != null) {
      field.setDateFormatTimeZone(EnvUtil.createTimeZone((String) row[11]));
    }
    field.setDateFormatLenient("True".equals(row[12]));
    field.setLenientStringToNumber("True".equals(row[13]));
    field.setOutputPaddingEnabled("True".equals(row[14]));
    field.setCaseInsensitive("True".equals(row[15]));
    return field;
  }
}
