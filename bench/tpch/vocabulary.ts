const words = (text: string) => text.trim().split(/\s+/);

/** In the order of their keys. */
export const REGIONS = ['AFRICA', 'AMERICA', 'ASIA', 'EUROPE', 'MIDDLE EAST'];

/** Each nation's region key, in the order of the nations' keys. */
export const NATIONS = {
  ALGERIA: 0,
  ARGENTINA: 1,
  BRAZIL: 1,
  CANADA: 1,
  EGYPT: 4,
  ETHIOPIA: 0,
  FRANCE: 3,
  GERMANY: 3,
  INDIA: 2,
  INDONESIA: 2,
  IRAN: 4,
  IRAQ: 4,
  JAPAN: 2,
  JORDAN: 4,
  KENYA: 0,
  MOROCCO: 0,
  MOZAMBIQUE: 0,
  PERU: 1,
  CHINA: 2,
  ROMANIA: 3,
  'SAUDI ARABIA': 4,
  VIETNAM: 2,
  RUSSIA: 3,
  'UNITED KINGDOM': 3,
  'UNITED STATES': 1,
};

export const SEGMENTS = words('AUTOMOBILE BUILDING FURNITURE HOUSEHOLD MACHINERY');
export const PRIORITIES = ['1-URGENT', '2-HIGH', '3-MEDIUM', '4-NOT SPECIFIED', '5-LOW'];
export const INSTRUCTIONS = ['COLLECT COD', 'DELIVER IN PERSON', 'NONE', 'TAKE BACK RETURN'];
export const SHIP_MODES = ['AIR', 'FOB', 'MAIL', 'RAIL', 'REG AIR', 'SHIP', 'TRUCK'];

export const GRADES = words('ECONOMY LARGE MEDIUM PROMO SMALL STANDARD');
export const FINISHES = words('ANODIZED BRUSHED BURNISHED PLATED POLISHED');
export const METALS = words('BRASS COPPER NICKEL STEEL TIN');
export const CONTAINER_SIZES = words('JUMBO LG MED SM WRAP');
export const CONTAINER_KINDS = words('BAG BOX CAN CASE DRUM JAR PACK PKG');

/** Q9 looks for "green" and Q20 for "forest", so the length of this list sets their selectivity. */
export const COLORS = words(`
  alabaster amber amethyst apricot ash auburn basalt beige birch black blue bone brick bronze brown buff burgundy
  canary caramel carmine cedar celadon cerise cerulean charcoal cherry chestnut cinnamon citron claret cobalt coffee
  coral cream crimson cyan denim ebony emerald fawn fern flax forest fuchsia garnet ginger gold granite green grey
  hazel heather honey indigo ivory jade jasmine khaki lavender lemon lilac lime magenta mahogany maroon mauve mint
  moss mustard navy ochre olive orange peach pearl pewter pink plum purple red ruby russet saffron sage scarlet
  sepia silver teal umber violet white yellow
`);

// The words of comments, the commonest first. Q13 looks for "special" followed by "requests".
export const NOUNS = words(`
  requests packages accounts deposits invoices shipments pallets receipts manifests crates carriers ledgers refunds
  warehouses couriers tariffs barrels permits balances containers quotas parcels vouchers estimates docks samples
`);
export const ADJECTIVES = words(`
  regular pending unusual special express overdue sealed fragile partial bonded heavy early damaged foreign urgent
  spare loose insured bulky frozen
`);
export const VERBS = words(`
  arrive wait clear settle move linger return depart vanish gather expire travel stall shift drift circulate pile
  accrue lapse mature recur tally rest
`);
export const ADVERBS = words(`
  promptly carefully steadily quietly usually rarely slowly briskly neatly openly safely loosely gradually seldom
`);
export const PREPOSITIONS = words(`
  behind before beside after among across under despite near within beyond against toward along without
`);
export const PUNCTUATION = words('. ; : ? !');
