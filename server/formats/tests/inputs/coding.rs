//! Coding that is already done, over several columns or rows.

use r2a_formats::{QuestionRows, read_codebook};
use r2a_shared::api::QuestionKind;

use crate::file;

#[test]
fn code_columns_are_an_any_of_answer() {
    let coded = file(
        "f.csv",
        "text,Code A,Code B\nLow pay and late shifts,pay,hours\nRude boss,-9,boss\nNot read yet,,\n",
    );
    for columns in ["Code", "code a, code b", "2-3"] {
        assert_eq!(
            coded.with(&format!("code_columns={columns}&missing=-9")).answers(),
            ["label=pay", "label=hours", "label=boss", "-"]
        );
    }
    coded.warns(r#"the columns ["Code A", "Code B"] may hold labels"#);
    coded.with("code_columns=Code&coder_columns=Code").is_refused("choose one of those");
}

#[test]
fn a_column_for_each_code_says_yes_or_no() {
    let ticked = file("f.csv", "text,pay,hours\nBoth,1,TRUE\nOne,,x\nNone,0,0.0\nUnread,,\nUnsure,1,#N/A\n");
    let answers = ticked.with("code_columns=pay,hours&question=gripes").answers();
    assert_eq!(answers, ["gripes=pay", "gripes=hours", "gripes=hours", "gripes=-", "-", "-"]);
    file("f.csv", "text,pay,hours\na,1,0\nb,0,1.00\nc,?,1\n")
        .with("code_columns=2-3")
        .is_refused("line 4: the code columns say yes or no");
    file("f.csv", "text,pay,hours\na,1,2\nb,2,2\n")
        .with("code_columns=2-3")
        .is_refused("so that is no label");
    assert_eq!(
        file("f.csv", "id,text,code\n1,ok,1\n1,ok,0\n").with("label_column=code").answers(),
        ["1", "0"]
    );
}

#[test]
fn a_column_for_each_coder_or_question_gives_a_row_for_each_answer() {
    let coded =
        file("f.csv", "text,mia,raj,mia_evidence\nLow pay,pay,boss,pay\nLate shifts,hours,,\nUnread,,,\n");
    assert_eq!(
        coded.with("coder_columns=mia,raj").answers(),
        ["pay by mia", "boss by raj", "hours by mia", "-"]
    );
    assert_eq!(
        coded.with("answer_columns=mia,raj").answers(),
        ["mia=pay: pay", "raj=boss", "mia=hours", "-"]
    );
}

#[test]
fn a_sheets_predicted_evidence_is_nobodys_highlight() {
    let sheet = file(
        "f.csv",
        "text,label,label_source,label_evidence\nLow pay,pay,people,pay\nLate and late,hours,Model,Late\n",
    );
    assert_eq!(sheet.with("answer_columns=label").answers(), ["label=pay: pay", "label=hours"]);
    assert_eq!(sheet.with("rationales_column=label_evidence").answers(), ["pay: pay", "hours"]);
}

#[test]
fn a_row_for_each_tag_is_one_any_of_answer() {
    let tagged = "id,document,tag,content\n1,d,pay,Low pay\n2,d,pay,Unpaid nights\n2,d,hours,Unpaid nights\n3,d,,I cycle\n";
    let other = tagged.replace("document,tag,content", "file,code,segment");
    for file in [file("f.csv", tagged), file("f.csv", other).with("text_column=segment&label_column=code")] {
        assert_eq!(file.answers(), ["label=pay", "label=pay", "label=hours", "-"]);
        let question = QuestionRows::only(file.rows()).unwrap();
        assert!(question.is_any_of && question.responses().len() == 3);
    }
}

#[test]
fn several_labels_in_a_cell_are_read_or_get_a_question() {
    let joined = file("f.csv", "text,label\na,C#\nb,Go\nc,C##Go\nd,Go#C#\n");
    joined.is_refused("is \"C##Go\" several labels?");
    let answers = joined.with("label_separator=#").answers();
    assert_eq!(answers, ["C#", "Go", "C#", "Go", "Go", "C#"].map(|label| format!("label={label}")));
    assert_eq!(joined.with("label_separator=").answers().len(), 4);
    file("f.csv", "text,label\na,C#\nb,C\nc,No\nd,\"No, never\"\n").is_quiet();
    assert_eq!(
        file("f.csv", "text,label\na,\"['pay', \"\"one's boss\"\"]\"\nb,[Other]\n").answers(),
        ["label=pay", "label=one's boss", "label=[Other]"]
    );
    assert_eq!(
        file("f.csv", "text,label\na,['low pay' 'boss']\nb,[ 3 11]\n").answers(),
        ["label=low pay", "label=boss", "label=3", "label=11"]
    );
    file("f.jsonl", r#"{"text": "a b c", "labels": [0, 1, 0]}"#).is_refused("lists a label twice");
}

#[test]
fn a_refi_qda_codebook_is_one_any_of_question() {
    let xml = r#"<?xml version="1.0"?><CodeBook xmlns="urn:QDA-XML:codebook:1.0"><Codes>
        <Code name="Work" isCodable="false"><Description>A folder</Description>
          <Code name="pay &amp; perks" isCodable="true"><Description> Wages &lt;net&gt; </Description><Code name="other" isCodable="true"/></Code>
        </Code><Code name="other" isCodable="true"><Description/></Code></Codes></CodeBook>"#;
    let question = read_codebook(xml.as_bytes(), "codes.QDC".as_ref()).unwrap().questions.remove(0);
    assert_eq!(question.label_names(), ["pay & perks", "pay & perks > other", "other"]);
    assert_eq!((question.kind, &question.labels[0].definition[..]), (QuestionKind::Many, "Wages <net>"));
}
