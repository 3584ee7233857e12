"""One small network, typed out in each format. Its table is asymmetric, so any wrong order of numbers shows."""

import numpy as np

C_GIVEN_A_B = np.array([[[0.1, 0.9], [0.2, 0.8], [0.3, 0.7]], [[0.4, 0.6], [0.55, 0.45], [1, 0]]])

BIF = """network Sample {
}
variable A { type discrete [ 2 ] { a0, a1 }; }
variable B { type discrete [ 3 ] { b0, b1, b2 }; }
variable C { type discrete [ 2 ] { c0, c1 }; }
probability ( A ) { table 0.25, 0.75; }
probability ( B ) { table 0.5, 0.3, 0.2; }
probability ( C | A, B ) {
  (a1, b2) 1, 0;
  (a0, b0) 0.1, 0.9;
  (a1, b0) 0.4, 0.6;
  (a0, b1) 0.2, 0.8;
  (a1, b1) 0.55, 0.45;
  (a0, b2) 0.3, 0.7;
}
"""

QUOTED_BIF = """// No commas, no bar, and the child's state changes slowest.
network "Sample" { property source = "no semicolon"
  property size = (2, 3); }
probability ( "C" "A" "B" ) { /* twelve values */
  table 0.1 0.2 0.3 0.4 0.55 1  // p(c0 | ...);
        0.9 0.8 0.7 0.6 0.45 0 ;
}
variable "A"{//2 values
  type discrete[2] { "a0" "a1" }; property "position = (1, 2)" ; }
variable B { type discrete[3] { b0 b1 b2 }; }
variable C { type discrete[2] { c0 c1 }; }
probability (A) { default 0.25 0.75; }
probability (B) { table 5e-1 .3 0.2; }
"""

UAI = """BAYES
3
2 3 2
3
3 0 1 2  # the child is last
1 0
1 1

12
0.1 0.9 0.2 0.8 0.3 0.7
0.4 0.6 0.55 0.45 1 0
2 0.25 0.75
3 0.5 0.3 0.2
"""

NET = """net { name = "Sample"; HR_Desc = "100% \\"made up\\";"; }
node C { label = "Third"; HR_Desc = "A child"; states = ("c0" "c1"); }
discrete node A { label = "A"; states = (a0 a1); }
node B { states = ("b0" "b1" "b2"); position = (1 -2); }
potential (A | ) { data = (0.25 0.75); }
potential (B) { data = (0.5 0.3 0.2); }
potential (C | A B) {
  data = (((0.1 0.9)(0.2 0.8)(0.3 0.7))  % A="a0; 0.5
          ((0.4 0.6)(0.55 0.45)(1 0)));
}
"""

DNE = """// ~->[DNET-1]->~
bnet Sample {
visual V1 { nodefont = font {shape= "Arial"; size= 9;}; NodeSet Node {Color = 0xc0c0c0;}; };
define node pair { kind = NATURE; discrete = TRUE; states = (a0, a1); };
node A (pair) { parents = (); probs = (0.25, 0.75); };
node B { states = (b0, b1, b2); probs = (0.5, 0.3); };
node NOTE { kind = CONSTANT; title = "A note"; };
node C (pair) {
  states = (c0, c1);
  parents = (A, B);
  probs =
    // c0  c1
    (0.1, 0.9, 0.2, 0.8, 0.3, 0.7,  // a0
     0.4, 0.6, 0.55, 0.45, 1, 0);  // a1 ;
  title = "Th\\
    ird";
  comment = "A child";
  };
};
"""

XDSL = """<?xml version="1.0" encoding="UTF-8"?>
<smile version="1.0" id="N"><nodes>
<cpt id="A"><state id="a0"/><state id="a1"/><probabilities>0.25 0.75</probabilities></cpt>
<cpt id="B"><state id="b0"/><state id="b1"/><state id="b2"/><probabilities>0.5 0.3 0.2</probabilities></cpt>
<cpt id="C"><state id="c0"/><state id="c1"/><parents>A B</parents>
<probabilities>0.1 0.9 0.2 0.8 0.3 0.7 0.4 0.6 0.55 0.45 1 0</probabilities></cpt>
</nodes><extensions><genie name="Sample"><submodel id="S">
<node id="C"><name>Third</name><comment>A child</comment></node>
</submodel></genie></extensions></smile>
"""

XMLBIF = """<?xml version="1.0"?>
<!DOCTYPE BIF [ <!ELEMENT BIF ( NETWORK )*> ]>
<BIF VERSION="0.3" xmlns="urn:sample"><NETWORK><NAME>Sample</NAME>
<VARIABLE TYPE="nature"><NAME>A</NAME><OUTCOME>a0</OUTCOME><OUTCOME>a1</OUTCOME></VARIABLE>
<VARIABLE><NAME>B</NAME><OUTCOME>b0</OUTCOME><OUTCOME>b1</OUTCOME><OUTCOME>b2</OUTCOME></VARIABLE>
<VARIABLE><NAME>C</NAME><OUTCOME>c0</OUTCOME><OUTCOME>c1</OUTCOME></VARIABLE>
<DEFINITION><FOR>A</FOR><TABLE>0.25 0.75</TABLE></DEFINITION>
<DEFINITION><FOR>B</FOR><TABLE>0.5 0.3 0.2</TABLE></DEFINITION>
<DEFINITION><FOR>C</FOR><GIVEN>A</GIVEN><GIVEN>B</GIVEN>
<TABLE>0.1 0.9 0.2 0.8 0.3 0.7<!-- a1 -->0.4 0.6 0.55 0.45 1 0</TABLE></DEFINITION>
</NETWORK></BIF>
"""

OLD_XMLBIF = (
    XMLBIF.replace("?xml version", "?XML VERSION")
    .replace("OUTCOME", "VALUE")
    .replace("DEFINITION", "PROBABILITY")
    .replace("0.1 0.9 0.2 0.8 0.3 0.7<!-- a1 -->0.4 0.6 0.55 0.45 1 0", "0.1 0.2 0.3 0.4 0.55 1 0.9 0.8 0.7 0.6 0.45 0")
)

SAMPLES = {
    "bif": BIF,
    "quoted.bif": QUOTED_BIF,
    "uai": UAI,
    "net": NET,
    "dne": DNE,
    "xdsl": XDSL,
    "xml": XMLBIF,
    "old.xml": OLD_XMLBIF,
}


def table(network, name):
    return network.nodes[name].distribution.dense(network.parent_sizes(name))


def changed(suffix, old, new):
    assert old in SAMPLES[suffix]
    return SAMPLES[suffix].replace(old, new, 1)
