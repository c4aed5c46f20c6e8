package kettlebridge;

import java.io.ByteArrayInputStream;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TimeZone;
import org.pentaho.di.base.AbstractMeta;
import org.pentaho.di.core.DBCache;
import org.pentaho.di.core.KettleEnvironment;
import org.pentaho.di.core.exception.KettleException;
import org.pentaho.di.core.gui.OverwritePrompter;
import org.pentaho.di.core.plugins.JobEntryPluginType;
import org.pentaho.di.core.plugins.PluginInterface;
import org.pentaho.di.core.plugins.PluginRegistry;
import org.pentaho.di.core.plugins.StepPluginType;
import org.pentaho.di.core.xml.XMLHandler;
import org.pentaho.di.i18n.BaseMessages;
import org.pentaho.di.job.JobMeta;
import org.pentaho.di.metastore.MetaStoreConst;
import org.pentaho.di.repository.Repository;
import org.pentaho.di.trans.TransMeta;
import org.pentaho.di.trans.step.BaseStep;
import org.pentaho.metastore.api.IMetaStore;
import org.pentaho.metastore.stores.memory.MemoryMetaStore;
import org.w3c.dom.Node;

/** The object that Python calls: it starts PDI and loads transformations and jobs. */
public class Bridge {
  private IMetaStore metaStore;
  private Map systemProperties;

  public void init() throws Exception {
    String zone = System.getProperty("kettlebridge.timezone");
    if (TimeZone.getDefault().getID().equals("GMT") && !zone.equals("GMT")) {
      throw new KettleException("Java does not know the time zone '" + zone + "'.");
    }
    KettleEnvironment.init();
    metaStore = MetaStoreConst.openLocalPentahoMetaStore(false);
    if (metaStore == null) {
      MemoryMetaStore empty = new MemoryMetaStore();
      empty.setName("kettle-bridge");
      metaStore = empty;
    }
    systemProperties = new HashMap(System.getProperties());
  }

  /** Forgets the variables that earlier runs set for the whole JVM. */
  public void reset() {
    Object[] names = System.getProperties().stringPropertyNames().toArray();
    for (int i = 0; i < names.length; i++) {
      if (systemProperties.containsKey(names[i])) {
        System.setProperty((String) names[i], String.valueOf(systemProperties.get(names[i])));
      } else {
        System.getProperties().remove(names[i]);
      }
    }
  }

  /** One row per id: "step" or "entry", the id, whether it is for writing rows out, and whether it is built in. */
  public String plugins() {
    Batch table = new Batch(new int[] {Batch.STRING, Batch.STRING, Batch.BOOLEAN, Batch.BOOLEAN});
    addPlugins(table, "step", StepPluginType.class);
    addPlugins(table, "entry", JobEntryPluginType.class);
    return table.encode();
  }

  public Run transformation(byte[] xml, String filename, byte[] variables) throws KettleException {
    forgetColumns();
    TransMeta meta = new TransMeta(root(xml), (Repository) null);
    configure(meta, filename, variables);
    return new Run(meta);
  }

  public WholeRun whole(byte[] xml, String filename, boolean isJob, String repositoryFolder) throws KettleException {
    forgetColumns();
    Repository repository = WholeRun.repositoryIn(repositoryFolder);
    AbstractMeta meta = isJob ? (AbstractMeta) new JobMeta(root(xml), repository, (OverwritePrompter) null)
        : (AbstractMeta) new TransMeta(root(xml), repository);
    meta.setRepository(repository);
    meta.setFilename(filename);
    meta.setMetaStore(metaStore);
    meta.setInternalKettleVariables();
    return new WholeRun(meta);
  }

  /** PDI remembers a query's columns by the connection's name, which may now mean a changed table or another server. */
  private static void forgetColumns() {
    DBCache.getInstance().clear(null);
  }

  private static Node root(byte[] xml) throws KettleException {
    return XMLHandler.loadXMLFile(new ByteArrayInputStream(xml), null, false, false).getDocumentElement();
  }

  /** `variables` has a row of name and value for each variable and parameter. */
  private void configure(AbstractMeta meta, String filename, byte[] variables) throws KettleException {
    meta.setFilename(filename);
    meta.setMetaStore(metaStore);
    meta.setInternalKettleVariables();
    List parameters = Arrays.asList(meta.listParameters());
    Object[][] rows = Batch.decode(variables, 0);
    for (int i = 0; i < rows.length; i++) {
      meta.setVariable((String) rows[i][0], (String) rows[i][1]);
      if (parameters.contains(rows[i][0])) {
        meta.setParameterValue((String) rows[i][0], (String) rows[i][1]);
      }
    }
    meta.activateParameters();
  }

  private static String category(String key) {
    return BaseMessages.getString(BaseStep.class, "BaseStep.Category." + key, new String[0]);
  }

  private static void addPlugins(Batch table, String kind, Class type) {
    List plugins = PluginRegistry.getInstance().getPlugins(type);
    for (int i = 0; i < plugins.size(); i++) {
      PluginInterface plugin = (PluginInterface) plugins.get(i);
      boolean writes = category("Output").equals(plugin.getCategory()) || category("Bulk").equals(plugin.getCategory());
      String[] ids = plugin.getIds();
      for (int j = 0; j < ids.length; j++) {
        table.add(new Object[] {kind, ids[j], Boolean.valueOf(writes), Boolean.valueOf(plugin.isNativePlugin())});
      }
    }
  }
}
